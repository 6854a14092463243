/* kiln pin */
#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/program.h"

static void tell_removed(const json_t *run, const char *key, const char *what)
{
	if (json_get_text(run, key))
		program_say("its %s were removed on %.10s", what, json_get_text(run, key));
}

int command_pin(struct cli *cli)
{
	struct call call = { cli->remove ? "DELETE" : "POST" };
	struct error err;
	json_t *run;
	int64_t id;

	if (cli_run_operand(cli, 0, &id, &err) < 0)
		return cli_fail(&err);
	call.path = arena_format(&cli->arena, "/runs/%" PRId64 "/pin", id);
	run = remote_json(cli, &cli->arena, &call, &err);
	if (!run)
		return cli_fail(&err);
	tell_removed(run, "logs_removed_at", "logs");
	tell_removed(run, "artifacts_removed_at", "artifacts");
	return printf("Run %" PRId64 " is %s\n", id, cli->remove ? "not pinned" : "pinned") < 0;
}
