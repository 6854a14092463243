/* kiln logs */
#include "cli/cli.h"

#include "common/base/program.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_chosen(const struct cli *cli, const json_t *job)
{
	int64_t id;

	return !cli->job || text_equal(json_get_text(job, "name"), cli->job) ||
	       (text_to_int(cli->job, &id) && id == json_get_int(job, "id"));
}

int command_logs(struct cli *cli)
{
	struct arena *arena = &cli->arena;
	LIST_OF(json_t *) chosen = { 0 };
	struct error err;
	json_t *jobs, *job;
	size_t index;
	int64_t run;

	if (cli_run_operand(cli, &run, &err) < 0 ||
	    !(jobs = remote_list(cli, arena, arena_format(arena, "/runs/%" PRId64 "/jobs", run),
				 &err)))
		return cli_fail(&err);
	json_array_foreach(jobs, index, job)
		if (is_chosen(cli, job))
			*PUSH(arena, &chosen) = job;
	if (!chosen.count)
		return program_fail(EXIT_BAD_REQUEST, "run %" PRId64 " has no job '%s'", run,
				    cli->job);
	EACH(each, chosen) {
		if (chosen.count > 1)
			fprintf(stderr, "== %s\n", job_title(arena, *each));
		if (follow_job(cli, json_get_int(*each, "id"), &err) < 0)
			return cli_fail(&err);
	}
	return 0;
}
