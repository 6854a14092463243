#include "workers/agent/attempt.h"

#include <inttypes.h>

#include "common/base/program.h"
#include "common/base/tree.h"
#include "workers/agent/agent.h"
#include "workers/agent/link.h"
#include "workers/agent/relay.h"
#include "workers/agent/supervision.h"

void attempt_give_up(struct attempt *attempt, enum verdict verdict, const char *format, ...)
{
	struct buf reason = { 0 };
	va_list args;

	if (attempt->own_end.verdict)
		return;
	va_start(args, format);
	buf_vformat(&reason, format, args);
	va_end(args);
	attempt->own_end = (struct stop_request){ verdict, buf_keep(&reason, &attempt->arena) };
}

const char *attempt_route(struct arena *arena, const struct attempt *attempt, const char *action)
{
	return arena_format(arena, "/agent/attempts/%" PRId64 "/%s", attempt->id, action);
}

static struct attempt *attempt_new(int64_t id)
{
	struct attempt *attempt = xcalloc(sizeof(*attempt));

	attempt->id = id;
	attempt->wake = -1;
	attempt->spool = (struct spool){ agent_path(&attempt->arena, "spool", id), -1 };
	return attempt;
}

void attempt_free(struct attempt *attempt)
{
	fd_close(&attempt->wake);
	spool_clear(&attempt->spool);
	arena_clear(&attempt->arena);
	free(attempt);
}

struct attempt *attempt_from_offer(const struct offer *offer)
{
	struct attempt *attempt = attempt_new(offer->id);
	struct error err;

	attempt->order = (struct order){ SPOOL_FORMAT, *offer, agent.name, agent.boot,
					 agent_path(&attempt->arena, "work", offer->id) };
	attempt->order.offer.plan = json_keep(&attempt->arena, json_deep_copy(offer->plan));
	if (spool_create(&attempt->spool, attempt->spool.path, &attempt->order, &err) < 0)
		attempt_give_up(attempt, VERDICT_ERROR, "worker %s: %s", agent.name, err.text);
	return attempt;
}

struct attempt *attempt_from_spool(int64_t id, struct error *err)
{
	struct attempt *attempt = attempt_new(id);

	attempt->adopted = true;
	if (spool_open(&attempt->spool, attempt->spool.path, err) == 0 &&
	    spool_read_order(&attempt->arena, &attempt->spool, &attempt->order, err) == 0)
		return attempt;
	if (err->code == ERR_CONFLICT) {
		attempt_free(attempt);
		return NULL;
	}
	attempt->order = (struct order){ .boot = agent.boot,
					 .site = agent_path(&attempt->arena, "work", id) };
	attempt_give_up(attempt, VERDICT_ERROR, "worker %s lost the job's spool: %s", agent.name,
			err->text);
	return attempt;
}

/* False when the offer no longer stands. */
static bool accept_offer(const struct attempt *attempt)
{
	struct backoff backoff = { 0 };

	for (;;) {
		AUTO(arena_clear) struct arena arena = { 0 };
		struct error err;

		if (link_call(&arena,
			      (struct call){ "POST", attempt_route(&arena, attempt, "accept") },
			      NULL, NULL, &err) == 0)
			return true;
		if (err.code == ERR_GONE)
			return false;
		backoff_wait(&backoff, "accepting a job", &err);
	}
}

static void remove_files(const struct attempt *attempt)
{
	struct error err;

	/* The spool goes last, so that an agent that dies here finishes the work when it is back.
	 */
	if (tree_remove(AT_FDCWD, attempt->order.site, &err) < 0)
		log_warning("%s", err.text);
	if (tree_remove(AT_FDCWD, attempt->spool.path, &err) < 0)
		log_warning("%s", err.text);
}

void attempt_see_through(struct attempt *attempt)
{
	bool started = attempt->spool.fd >= 0 && file_exists(attempt->spool.fd, SPOOL_STARTED);

	if (started || accept_offer(attempt)) {
		if (started)
			supervision_adopt(attempt);
		else
			supervision_start(attempt);
		relay_until_finished(attempt);
	}
	remove_files(attempt);
}
