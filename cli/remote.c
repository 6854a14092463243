/* Calls to the server that outlast its restarts. */
#include "cli/cli.h"

#include <inttypes.h>

#include "common/base/program.h"
#include "common/base/text.h"
#include "common/base/units.h"

/* A server that has never answered is more likely a wrong address than an outage. */
#define FIRST_PATIENCE (3 * SECOND)
#define LATER_PATIENCE HOUR
#define PAUSE_MAX (5 * SECOND)

bool outage_wait(struct cli *cli, struct outage *outage, const struct error *err)
{
	int64_t lasted = outage->since ? clock_ms() - outage->since : 0;

	if (err->code != ERR_UNAVAILABLE ||
	    lasted > (cli->reached ? LATER_PATIENCE : FIRST_PATIENCE))
		return false;
	if (!outage->since && cli->reached)
		program_say("%s; trying again", err->text);
	if (!outage->since)
		outage->since = clock_ms();
	sleep_ms(MIN(100 + lasted / 4, PAUSE_MAX));
	return true;
}

int remote_call(struct cli *cli, const struct call *call, struct buf *reply, struct error *err)
{
	struct outage outage = { 0 };

	while (client_call(cli->client, call, reply, err) < 0) {
		if (!outage_wait(cli, &outage, err))
			return -1;
		buf_resize(reply, 0);
	}
	cli->reached = true;
	return 0;
}

json_t *remote_json(struct cli *cli, struct arena *arena, const struct call *call,
		    struct error *err)
{
	struct outage outage = { 0 };
	json_t *reply;

	while (!(reply = client_json(cli->client, arena, call, err)))
		if (!outage_wait(cli, &outage, err))
			return NULL;
	cli->reached = true;
	return reply;
}

json_t *remote_get(struct cli *cli, struct arena *arena, struct error *err, const char *format, ...)
{
	struct buf path = { 0 };
	va_list args;

	va_start(args, format);
	buf_vformat(&path, format, args);
	va_end(args);
	return remote_json(cli, arena, &(struct call){ .path = buf_keep(&path, arena) }, err);
}

json_t *remote_list(struct cli *cli, struct arena *arena, const char *path, struct error *err)
{
	json_t *items = json_keep(arena, json_array());
	const char *cursor = NULL;

	do {
		json_t *page = remote_get(cli, arena, err, "%s?limit=1000%s%s", path,
					  cursor ? "&cursor=" : "",
					  cursor ? url_escape(arena, cursor) : "");

		if (!page)
			return NULL;
		json_array_extend(items, json_object_get(page, "items"));
		cursor = json_get_text(page, "next");
	} while (cursor);
	return items;
}

json_t *remote_jobs(struct cli *cli, struct error *err)
{
	json_t *chosen = json_keep(&cli->arena, json_array()), *jobs, *job;
	int64_t run, id;
	size_t index;

	if (cli_run_operand(cli, 0, &run, err) < 0 ||
	    !(jobs = remote_list(cli, &cli->arena,
				 arena_format(&cli->arena, "/runs/%" PRId64 "/jobs", run), err)))
		return NULL;
	json_array_foreach(jobs, index, job)
		if (!cli->job || text_equal(json_get_text(job, "name"), cli->job) ||
		    (text_to_int(cli->job, &id) && id == json_get_int(job, "id")))
			json_array_append(chosen, job);
	if (json_array_size(chosen))
		return chosen;
	error_set(err, ERR_NOT_FOUND, 0, "run %" PRId64 " has no job '%s'", run, cli->job);
	return NULL;
}
