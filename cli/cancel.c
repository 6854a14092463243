/* kiln cancel */
#include "cli/cli.h"

#include "common/base/program.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <stdio.h>

int command_cancel(struct cli *cli)
{
	struct arena *arena = &cli->arena;
	json_auto_t *body = json_pack("{s:o}", "reason", json_text(cli->reason));
	struct call call = { "POST", .body = json_bytes(arena, body) };
	const char *told = NULL;
	struct error err;
	json_t *run;
	int64_t id;

	if (cli_run_operand(cli, 0, &id, &err) < 0)
		return cli_fail(&err);
	call.path = arena_format(arena, "/runs/%" PRId64 "/cancel?force=%d", id, cli->force);
	run = remote_json(cli, arena, &call, &err);
	while (run && !json_get_text(run, "verdict")) {
		run = remote_get(cli, arena, &err, "/runs/%" PRId64 "?wait=%d", id, told ? 25 : 2);
		if (run && !json_get_text(run, "verdict") && !told)
			program_say("%s (--force does not wait)",
				    told = json_get_text(run, "reason"));
	}
	if (!run)
		return cli_fail(&err);
	return printf("Run %" PRId64 " %s\n", id, json_get_text(run, "verdict")) < 0;
}
