/* kiln run */
#include "cli/cli.h"

#include "common/base/digest.h"
#include "common/base/program.h"

#include <inttypes.h>
#include <stdio.h>

int command_run(struct cli *cli)
{
	AUTO(buf_clear) struct buf file = { 0 };
	struct arena *arena = &cli->arena;
	struct buf path = { 0 };
	struct call call = { "POST", .content_type = "application/yaml" };
	struct error err;
	int64_t id;

	if (cli_read(cli->operands.items[0], &file, &err) < 0)
		return cli_fail(&err);
	buf_add_text(&path, "/runs?");
	EACH(param, cli->params)
		buf_format(&path, "param.%s=%s&", url_escape(arena, param->name),
			   url_escape(arena, param->value));
	call.path = buf_keep(&path, arena);
	/* With the key, a request that is sent again makes no second run. */
	call.header = arena_format(arena, "Idempotency-Key: %s", random_hex(arena, 16));
	call.body = buf_bytes(&file);
	id = json_get_int(remote_json(cli, arena, &call, &err), "id");
	if (!id)
		return cli_fail(&err);
	if (cli->detach)
		return printf("%" PRId64 "\n", id) < 0;
	program_say("run %" PRId64 ": %s/#/runs/%" PRId64, id, cli->url, id);
	return follow_run(cli, id);
}
