/* kiln get */
#include "cli/cli.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/client/download.h"
#include "common/job/plan.h"

struct wanted {
	json_t *job;
	struct item item;
};

struct wishes {
	LIST_OF(struct wanted) all;
	struct texts matched; /* the globs that have */
	bool several_jobs;
};

struct transfer {
	struct cli *cli;
	struct outage outage;
};

static int perform(void *context, const struct call *call, struct error *err)
{
	return client_call(((struct transfer *)context)->cli->client, call, NULL, err);
}

static bool again(void *context, const struct error *err)
{
	struct transfer *transfer = context;

	return !err || outage_wait(transfer->cli, &transfer->outage, err);
}

static bool is_wanted(struct cli *cli, const char *path, struct wishes *wishes)
{
	bool wanted = cli->operands.count == 1;

	for (size_t i = 1; i < cli->operands.count; i++) {
		const char *glob = cli->operands.items[i];

		if (!text_equal(glob, path) && fnmatch(glob, path, FNM_LEADING_DIR) != 0)
			continue;
		wanted = true;
		if (!texts_contain(wishes->matched, glob))
			*PUSH(&cli->arena, &wishes->matched) = glob;
	}
	return wanted;
}

static int list_wishes(struct cli *cli, json_t *job, struct wishes *wishes, struct error *err)
{
	json_t *items = remote_list(cli, &cli->arena,
				    arena_format(&cli->arena, "/jobs/%" PRId64 "/artifacts",
						 json_get_int(job, "id")),
				    err),
	       *each;
	size_t index;

	json_array_foreach(items, index, each) {
		struct wanted wanted = { job };

		if (fields_decode(&cli->arena, each, item_fields, UNKNOWN_IGNORED, &wanted.item,
				  err) < 0)
			return -1;
		if (!wanted.item.path || !is_wanted(cli, wanted.item.path, wishes))
			continue;
		wishes->several_jobs |= wishes->all.count && wishes->all.items->job != job;
		*PUSH(&cli->arena, &wishes->all) = wanted;
	}
	return items ? 0 : -1;
}

/* As under $KILN_INPUTS. */
static const char *folder_of(struct arena *arena, const json_t *job, const json_t *jobs)
{
	struct pairs matrix = { 0 };
	bool repeated = false;
	const char *key;
	json_t *value;
	size_t index;

	json_object_foreach(json_object_get(job, "matrix"), key, value)
		*PUSH(arena, &matrix) = (struct pair){ key, json_string_value(value) };
	json_array_foreach(jobs, index, value)
		repeated |= json_get_int(value, "repeat") > 1 &&
			    text_equal(json_get_text(value, "name"), json_get_text(job, "name"));
	return arena_format(
		arena, "%s/%s%s%s", json_get_text(job, "name"), matrix_folder(arena, matrix),
		matrix.count ? "/" : "",
		repeated ? arena_format(arena, "%" PRId64 "/", json_get_int(job, "repeat")) : "");
}

static int get(struct cli *cli, struct error *err)
{
	json_t *jobs = remote_jobs(cli, err), *job;
	struct wishes wishes = { 0 };
	size_t index;

	json_array_foreach(jobs, index, job)
		if (list_wishes(cli, job, &wishes, err) < 0)
			return -1;
	for (size_t i = 1; jobs && i < cli->operands.count; i++)
		if (!texts_contain(wishes.matched, cli->operands.items[i]))
			return fail(err, ERR_NOT_FOUND, "no artifact matches '%s'",
				    cli->operands.items[i]);
	if (!jobs || !wishes.all.count)
		return jobs ? fail(err, ERR_NOT_FOUND, "run %s has no artifacts",
				   cli->operands.items[0])
			    : -1;
	if (!dir_ensure(&cli->arena, cli->output, 0777, err))
		return -1;
	EACH(wanted, wishes.all) {
		AUTO(arena_clear) struct arena arena = { 0 };
		struct download download = {
			cli->output, &wanted->item, { 0 }, perform, again, &(struct transfer){ cli }
		};

		download.call.path = arena_format(&arena, "/jobs/%" PRId64 "/artifacts/%s",
						  json_get_int(wanted->job, "id"),
						  url_escape(&arena, wanted->item.path));
		if (wishes.several_jobs)
			wanted->item.path =
				arena_format(&arena, "%s%s", folder_of(&arena, wanted->job, jobs),
					     wanted->item.path);
		if (download_item(&download, err) < 0)
			return -1;
		puts(wanted->item.path);
	}
	return 0;
}

int command_get(struct cli *cli)
{
	struct error err;

	return get(cli, &err) < 0 ? cli_fail(&err) : 0;
}
