/* kiln workers, and kiln why */
#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/text.h"

/* Ends a line with those of an object's two members that are set. */
static void print_notes(const json_t *object, const char *first, const char *second)
{
	for (const char *const *key = (const char *const[]){ first, second, NULL }; *key; key++)
		if (json_get_text(object, *key))
			printf("; %s", json_get_text(object, *key));
	putchar('\n');
}

static void print_worker(const json_t *worker)
{
	const json_t *facts = json_object_get(worker, "facts");
	const char *cpu = json_get_text(facts, "cpu");
	json_t *device;
	size_t index;

	printf("%-20s %-8s %" PRId64 " of %" PRId64 " slots in use  %s",
	       json_get_text(worker, "name"),
	       json_is_true(json_object_get(worker, "online")) ? "online" : "offline",
	       json_get_int(worker, "busy"), json_get_int(worker, "slots"), cpu ? cpu : "");
	print_notes(worker, "drain_reason", "trouble");
	json_array_foreach(json_object_get(worker, "devices"), index, device) {
		const char *arch = json_get_text(device, "arch");

		printf("  %s %" PRId64 ": %s, %s, %" PRId64 " MiB", json_get_text(device, "kind"),
		       json_get_int(device, "id"), json_get_text(device, "model"),
		       arch ? arch : "unknown arch", json_get_int(device, "memory_mb"));
		print_notes(device, "note", "outside");
	}
}

int command_workers(struct cli *cli)
{
	struct error err;
	json_t *workers = remote_list(cli, &cli->arena, "/workers", &err), *worker;
	size_t index;

	json_array_foreach(workers, index, worker)
		print_worker(worker);
	return workers ? 0 : cli_fail(&err);
}

static int explain_job(struct cli *cli, const json_t *job, struct error *err)
{
	json_t *why = remote_get(cli, &cli->arena, err, "/jobs/%" PRId64 "/why",
				 json_get_int(job, "id")),
	       *reason;
	const char *worker;

	json_object_foreach(json_object_get(why, "workers"), worker, reason)
		printf("  %s: %s\n", worker, json_string_value(reason));
	return why ? 0 : -1;
}

int command_why(struct cli *cli)
{
	struct error err;
	json_t *jobs = remote_jobs(cli, &err), *job;
	const char *last = NULL;
	size_t index;

	json_array_foreach(jobs, index, job) {
		const char *reason = json_get_text(job, "reason"),
			   *verdict = json_get_text(job, "verdict"),
			   *state = json_get_text(job, "state");

		/* Repeats that wait for the same thing are told once. */
		if (reason && json_get_int(job, "repeat") > 1 && text_equal(reason, last))
			continue;
		last = reason;
		printf("%s: %s%s%s\n", job_title(&cli->arena, job), verdict ? verdict : state,
		       reason ? ": " : "", reason ? reason : "");
		if (text_equal(state, "queued") && explain_job(cli, job, &err) < 0)
			return cli_fail(&err);
	}
	return jobs ? 0 : cli_fail(&err);
}
