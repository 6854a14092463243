/* kiln run, and kiln resume */
#include "cli/cli.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/draft.h"
#include "common/base/file.h"
#include "common/base/program.h"
#include "common/base/spawn.h"
#include "common/base/text.h"
#include "common/base/units.h"

static bool is_tarball(const char *path)
{
	static const char *const endings[] = { ".tar",     ".tgz",    ".tar.gz",
					       ".tar.bz2", ".tar.xz", ".tar.zst" };

	for (size_t i = 0; i < LENGTH(endings); i++)
		if (text_ends_with(path, endings[i]))
			return true;
	return false;
}

/* The path of a tarball that holds a folder's contents, or one file. */
static const char *pack_upload(struct arena *arena, const char *path, struct error *err)
{
	const char *temporary = getenv("TMPDIR"),
		   *tar = program_on_path(arena, "tar", getenv("PATH"));
	const char *folder = path, *name = ".";
	struct draft *draft;
	struct stat file;
	pid_t pid;

	if (stat(path, &file) < 0) {
		error_set_errno(err, "cannot read %s", path);
		return NULL;
	}
	if (!S_ISDIR(file.st_mode) && is_tarball(path))
		return path;
	if (!S_ISDIR(file.st_mode)) {
		folder = dirname(arena_text(arena, path));
		name = arena_format(arena, "./%s", basename(arena_text(arena, path)));
	}
	draft = draft_new(arena, temporary && *temporary == '/' ? temporary : "/tmp", err);
	if (!draft)
		return NULL;
	pid = spawn(
		&(struct spawn){ (const char *const[]){ tar ? tar : "/bin/tar", "--exclude=.git",
							"--exclude=.kiln-????????", "-czf",
							draft->path, name, NULL },
				 .dir = folder },
		err);
	if (pid > 0 && spawn_wait(pid) == 0)
		return draft->path;
	if (pid > 0)
		error_set(err, ERR_INVALID, 0, "tar could not pack %s", path);
	return NULL;
}

/* Returns the new run's id, or 0. */
static int64_t send_run(struct cli *cli, const char *route, const char *file, struct error *err)
{
	AUTO(arena_clear) struct arena arena = { 0 };
	AUTO(buf_clear) struct buf text = { 0 };
	struct call call = { "POST", .content_type = "application/yaml",
			     .patience_ms = 10 * MINUTE };
	struct buf path = { 0 };

	if ((file && cli_read(file, &text, err) < 0) ||
	    (cli->upload && !(call.upload = pack_upload(&arena, cli->upload, err))))
		return 0;
	if (file && !text.size) {
		error_set(err, ERR_INVALID, 0, "%s is empty", file);
		return 0;
	}
	buf_format(&path, "%s?", route);
	if (cli->recipe)
		buf_format(&path, "recipe=%s&", url_escape(&arena, cli->recipe));
	EACH(param, cli->params)
		buf_format(&path, "param.%s=%s&", url_escape(&arena, param->name),
			   url_escape(&arena, param->value));
	call.path = buf_keep(&path, &arena);
	/* With the key, a request that is sent again makes no second run. */
	call.header = arena_format(&arena, "Idempotency-Key: %s", random_hex(&arena, 16));
	call.body = buf_bytes(&text);
	return json_get_int(remote_json(cli, &arena, &call, err), "id");
}

static int submit(struct cli *cli, const char *route, const char *file)
{
	struct error err;
	int64_t id = send_run(cli, route, file, &err);

	if (!id)
		return cli_fail(&err);
	if (cli->detach)
		return printf("%" PRId64 "\n", id) < 0;
	program_say("run %" PRId64 ": %s/#/runs/%" PRId64, id, cli->url, id);
	return follow_run(cli, id);
}

int command_run(struct cli *cli)
{
	if (!cli->operands.count && !cli->recipe)
		return program_fail(EXIT_BAD_REQUEST,
				    "usage: kiln run FILE, or kiln run --recipe NAME");
	return submit(cli, "/runs", cli->operands.count ? cli->operands.items[0] : NULL);
}

int command_resume(struct cli *cli)
{
	struct error err;
	int64_t run;

	if (cli_run_operand(cli, 0, &run, &err) < 0)
		return cli_fail(&err);
	return submit(cli, arena_format(&cli->arena, "/runs/%" PRId64 "/resume", run),
		      cli->operands.count > 1 ? cli->operands.items[1] : NULL);
}
