/* kiln logs */
#include "cli/cli.h"

#include <stdio.h>

int command_logs(struct cli *cli)
{
	struct error err;
	json_t *jobs = remote_jobs(cli, &err), *job;
	size_t index;

	if (!jobs)
		return cli_fail(&err);
	json_array_foreach(jobs, index, job) {
		if (json_array_size(jobs) > 1)
			fprintf(stderr, "== %s\n", job_title(&cli->arena, job));
		if (follow_job(cli, json_get_int(job, "id"), &err) < 0)
			return cli_fail(&err);
	}
	return 0;
}
