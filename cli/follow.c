/* Following logs. Each byte is printed once, whatever happens to the connection. */
#include "cli/cli.h"

#include "common/base/file.h"
#include "common/base/program.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* A job that starts within this time has not waited, and needs no explanation. */
#define QUIET_WAIT SECOND
#define QUEUE_RECHECK (15 * SECOND)

static int print_bytes(void *context, struct bytes data, struct error *err)
{
	*(int64_t *)context += (int64_t)data.size;
	if (fd_write_all(STDOUT_FILENO, data.data, data.size) < 0)
		return fail_errno(err, "cannot write the log");
	return 0;
}

static const char *log_path(struct cli *cli, struct arena *arena, int64_t job, int64_t attempt,
			    int64_t offset, bool follow)
{
	struct buf path = { 0 };

	buf_format(&path, "/jobs/%" PRId64 "/log?attempt=%" PRId64 "&offset=%" PRId64 "&follow=%d",
		   job, attempt, offset, follow);
	if (cli->step)
		buf_format(&path, "&step=%s", url_escape(arena, cli->step));
	if (cli->stream)
		buf_format(&path, "&stream=%s", url_escape(arena, cli->stream));
	return buf_keep(&path, arena);
}

static int print_from(struct cli *cli, int64_t job, int64_t attempt, int64_t *offset, bool follow,
		      struct error *err)
{
	struct outage outage = { 0 };

	for (;;) {
		AUTO(arena_clear) struct arena arena = { 0 };
		struct call call = { .path = log_path(cli, &arena, job, attempt, *offset, follow),
				     .patience_ms = DAY,
				     .sink = print_bytes,
				     .context = offset };
		int64_t began = clock_ms();

		if (client_call(cli->client, &call, NULL, err) == 0)
			return 0;
		/* A connection that lasted was cut by a proxy or a restart: a new outage. */
		if (clock_ms() - began > SECOND)
			outage = (struct outage){ 0 };
		if (!outage_wait(cli, &outage, err))
			return -1;
	}
}

static bool may_grow(const json_t *job, int64_t attempt)
{
	const char *state = json_get_text(job, "state");

	return text_equal(state, "running")
		       ? json_get_int(job, "attempt") <= attempt
		       : text_equal(state, "queued") && json_get_int(job, "attempt") < attempt;
}

/*
 * A proxy may end a stream in good order when its server dies. So only the job says that the log is
 * over, and only a reply with a length says that all of it has come.
 */
static int print_attempt(struct cli *cli, int64_t id, int64_t attempt, struct error *err)
{
	int64_t offset = 0;

	while (cli->follow) {
		AUTO(arena_clear) struct arena arena = { 0 };
		json_t *job;

		if (print_from(cli, id, attempt, &offset, true, err) < 0 ||
		    !(job = remote_get(cli, &arena, err, "/jobs/%" PRId64, id)))
			return -1;
		if (!may_grow(job, attempt))
			break;
		sleep_ms(100);
	}
	if (print_from(cli, id, attempt, &offset, false, err) == 0)
		return 0;
	/* What a follower waited for may never have appeared. */
	return cli->follow && err->code == ERR_NOT_FOUND ? 0 : -1;
}

/* Returns the job once that attempt has begun, or never will. It says why it waits meanwhile. */
static json_t *await_attempt(struct cli *cli, struct arena *arena, int64_t id, int64_t attempt,
			     struct error *err)
{
	const char *told = NULL;

	for (int64_t wait = QUIET_WAIT;; wait = QUEUE_RECHECK) {
		json_t *job = remote_get(cli, arena, err, "/jobs/%" PRId64, id);
		const char *reason = json_get_text(job, "reason");
		AUTO(arena_clear) struct arena scratch = { 0 };
		struct call first_byte = { .patience_ms = wait };

		if (!job || json_get_int(job, "attempt") >= attempt ||
		    text_equal(json_get_text(job, "state"), "done"))
			return job;
		if (wait != QUIET_WAIT && reason && !text_equal(reason, told))
			program_say("%s", told = reason);
		first_byte.path = arena_format(
			&scratch, "/jobs/%" PRId64 "/log?attempt=%" PRId64 "&follow=1&length=1", id,
			attempt);
		if (client_call(cli->client, &first_byte, NULL, err) < 0)
			sleep_ms(100);
	}
}

int follow_job(struct cli *cli, int64_t id, struct error *err)
{
	AUTO(arena_clear) struct arena arena = { 0 };
	json_t *job = remote_get(cli, &arena, err, "/jobs/%" PRId64, id);
	int64_t attempt = json_get_int(job, "attempt");

	if (!job)
		return -1;
	if (cli->attempt || !cli->follow)
		return cli->attempt || attempt
			       ? print_attempt(cli, id, cli->attempt ? cli->attempt : attempt, err)
			       : 0;
	for (attempt = MAX(attempt, 1);; attempt++) {
		job = await_attempt(cli, &arena, id, attempt, err);
		if (!job || json_get_int(job, "attempt") < attempt)
			return job ? 0 : -1;
		if (print_attempt(cli, id, attempt, err) < 0)
			return -1;
	}
}

const char *job_title(struct arena *arena, const json_t *job)
{
	struct buf title = { 0 };
	const char *key;
	json_t *value;

	buf_format(&title, "job %" PRId64 ": %s", json_get_int(job, "id"),
		   json_get_text(job, "name"));
	json_object_foreach(json_object_get(job, "matrix"), key, value)
		buf_format(&title, " %s=%s", key, json_string_value(value));
	if (json_get_int(job, "repeat") > 1)
		buf_format(&title, " #%" PRId64, json_get_int(job, "repeat"));
	return buf_keep(&title, arena);
}

static char farewell[120];

static void leave_running(int number)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it only calls write(). */
	fd_write_all(STDERR_FILENO, farewell, strlen(farewell));
	signal(number, SIG_DFL);
	raise(number);
}

static int report_verdict(struct cli *cli, int64_t id, struct error *err)
{
	AUTO(buf_clear) struct buf summary = { 0 };
	struct call call = { .path = arena_format(&cli->arena, "/runs/%" PRId64 "/summary", id) };
	const char *name = NULL;
	enum verdict verdict = VERDICT_CANCELLED;

	while (!name) {
		json_t *run = remote_get(cli, &cli->arena, err, "/runs/%" PRId64 "?wait=25", id);

		if (!run)
			return -1;
		name = json_get_text(run, "verdict");
	}
	if (remote_call(cli, &call, &summary, err) < 0)
		return -1;
	fprintf(stderr, "\n%s", buf_text(&summary));
	while (verdict && !text_equal(verdict_names[verdict], name))
		verdict--;
	return verdict_exit_status(verdict);
}

int follow_run(struct cli *cli, int64_t run)
{
	struct error err;
	json_t *jobs, *job;
	size_t index;
	int status;

	snprintf(farewell, sizeof(farewell),
		 "\nkiln: the run goes on; 'kiln cancel %" PRId64 "' ends it\n", run);
	signal(SIGINT, leave_running);
	cli->follow = true;
	jobs = remote_list(cli, &cli->arena,
			   arena_format(&cli->arena, "/runs/%" PRId64 "/jobs", run), &err);
	json_array_foreach(jobs, index, job) {
		if (json_array_size(jobs) > 1)
			fprintf(stderr, "== %s\n", job_title(&cli->arena, job));
		if (follow_job(cli, json_get_int(job, "id"), &err) < 0)
			return cli_fail(&err);
	}
	status = jobs ? report_verdict(cli, run, &err) : -1;
	return status < 0 ? cli_fail(&err) : status;
}
