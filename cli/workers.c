/* kiln workers, and kiln why */
#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/text.h"

static void print_worker(const json_t *worker)
{
	const json_t *facts = json_object_get(worker, "facts");
	const char *cpu = json_get_text(facts, "cpu"),
		   *drain = json_get_text(worker, "drain_reason");
	json_t *device;
	size_t index;

	printf("%-20s %-8s %" PRId64 " of %" PRId64 " slots in use  %s%s%s\n",
	       json_get_text(worker, "name"),
	       json_is_true(json_object_get(worker, "online")) ? "online" : "offline",
	       json_get_int(worker, "busy"), json_get_int(worker, "slots"), cpu ? cpu : "",
	       drain ? "  " : "", drain ? drain : "");
	json_array_foreach(json_object_get(worker, "devices"), index, device) {
		const char *arch = json_get_text(device, "arch"),
			   *note = json_get_text(device, "note");

		printf("  %s %" PRId64 ": %s, %s, %" PRId64 " MiB%s%s\n",
		       json_get_text(device, "kind"), json_get_int(device, "id"),
		       json_get_text(device, "model"), arch ? arch : "unknown arch",
		       json_get_int(device, "memory_mb"), note ? "; " : "", note ? note : "");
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
