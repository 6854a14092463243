#include "server/service/roster.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/base/units.h"
#include "server/config.h"
#include "server/service/transition.h"
#include "server/store/queue.h"
#include "server/store/workspace.h"

#define PROTOCOL_OLDEST 1

int64_t poll_hold_ms(void)
{
	/* Short of the 30 s after which many proxies give up. */
	return MIN(20 * SECOND, config.lease_ms / 3);
}

bool is_silence(int64_t silent_ms)
{
	return silent_ms > MIN(45 * SECOND, config.lease_ms);
}

static bool is_online(const struct worker *worker)
{
	return !worker->departed && !is_silence(worker->silent_ms);
}

/* For an attempt that is known to have no process. */
static int settle(struct db *db, int64_t id, const char *reason, struct error *err)
{
	struct attempt attempt = { 0 };
	int found = attempt_seize(db, id, &attempt, err);

	if (found <= 0)
		return found;
	if (attempt.state == ATTEMPT_RUNNING)
		return attempt_end(db, &attempt, ATTEMPT_DONE,
				   (struct ruling){ VERDICT_ERROR, reason }, err);
	if (attempt.state != ATTEMPT_OFFERED)
		return attempt_release(db, &attempt, err);
	db_announce(db, TOPIC_QUEUE, 0);
	return offer_withdraw(db, id, err);
}

static int settle_all_but(struct db *db, int64_t worker, struct ints holding, const char *reason,
			  struct error *err)
{
	struct attempts attempts = { 0 };

	if (worker_lock(db, worker, err) < 0 || attempts_of_worker(db, worker, &attempts, err) < 0)
		return -1;
	EACH(attempt, attempts)
		if (!ints_contain(holding, attempt->id) && settle(db, attempt->id, reason, err) < 0)
			return -1;
	db_announce(db, TOPIC_WORKER, worker);
	db_announce(db, TOPIC_WORKERS, 0);
	return 0;
}

/* Two agents on copies of one folder would otherwise take turns declaring each other's jobs dead.
 */
static int check_same_session(struct db *db, const struct hello *hello, struct error *err)
{
	int found = worker_by_session(db, hello->session, &(struct worker){ 0 }, err);

	return found ? found
		     : fail(err, ERR_CONFLICT,
			    "an agent with a copy of this data folder has taken over");
}

static int check_name(struct db *db, const struct hello *hello, struct error *err)
{
	struct worker self = { 0 }, holder = { 0 };

	if (!text_is_name(hello->name))
		return fail(err, ERR_INVALID, "name: " TEXT_NAME_RULE);
	if (worker_by_identity(db, hello->identity, &self, err) < 0 ||
	    worker_by_name(db, hello->name, &holder, err) < 0)
		return -1;
	if (hello->rejoining && self.id && is_online(&self) &&
	    check_same_session(db, hello, err) < 0)
		return -1;
	if (!holder.id || holder.id == self.id)
		return 0;
	/* A name that nothing depends on passes to a host that was set up afresh. */
	if (holder.departed && !holder.busy)
		return worker_delete(db, holder.id, err);
	return fail(err, ERR_CONFLICT,
		    "an agent with another data folder is named '%s'; choose another --name, or "
		    "have an admin remove that worker",
		    hello->name);
}

static int join(struct db *db, void *context, struct error *err)
{
	const struct hello *hello = context;
	int64_t id;

	if (check_name(db, hello, err) < 0 || worker_save(db, hello, &id, err) < 0)
		return -1;
	return settle_all_but(
		db, id, hello->holding,
		arena_format(db_arena(db), "worker %s restarted without the job", hello->name),
		err);
}

int worker_join(struct db *db, const struct hello *hello, struct error *err)
{
	if (hello->protocol > PROTOCOL_VERSION)
		return fail(err, ERR_INVALID,
			    "the agent speaks protocol %" PRId64
			    " and this server only %d; upgrade the server first",
			    hello->protocol, PROTOCOL_VERSION);
	if (hello->protocol < PROTOCOL_OLDEST)
		return fail(err, ERR_INVALID,
			    "the agent speaks protocol %" PRId64
			    " and this server needs at least %d; upgrade the agent",
			    hello->protocol, PROTOCOL_OLDEST);
	return db_transaction(db, join, (void *)hello, err);
}

int worker_update(struct db *db, const struct worker *worker, const struct condition *condition,
		  struct error *err)
{
	if (worker_set_condition(db, worker->id, condition, err) < 0)
		return -1;
	db_announce(db, TOPIC_WORKER, worker->id);
	db_announce(db, TOPIC_WORKERS, 0);
	return 0;
}

int worker_leave(struct db *db, const struct worker *worker, struct error *err)
{
	if (worker_depart(db, worker->id, err) < 0)
		return -1;
	db_announce(db, TOPIC_WORKER, worker->id);
	db_announce(db, TOPIC_WORKERS, 0);
	return 0;
}

int worker_of_session(struct db *db, const char *session, struct worker *worker, struct error *err)
{
	int found;

	*worker = (struct worker){ 0 };
	if (!session)
		return fail(err, ERR_INVALID, "the Kiln-Session header is missing");
	found = worker_by_session(db, session, worker, err);
	return found ? found : fail(err, ERR_CONFLICT, "the session has ended; register again");
}

/* Elsewhere they would find an empty workspace, or worse, an older one. */
static int end_dependants(struct db *db, const struct worker *worker, struct error *err)
{
	struct workspaces lost = { 0 };

	if (workspace_dependants(db, worker->id, &lost, err) < 0)
		return -1;
	EACH(each, lost) {
		struct move move = { each->run,
				     { &each->job, 1 },
				     STATE_QUEUED,
				     STATE_DONE,
				     VERDICT_ERROR,
				     arena_format(db_arena(db),
						  "worker %s was removed, and workspace %s with "
						  "it; resume the run to make that again",
						  worker->name, each->name) };

		if (run_lock(db, each->run, &(struct run){ 0 }, err) < 0 ||
		    queue_remove(db, move.jobs, &(struct ints){ 0 }, err) < 0 ||
		    transition(db, &move, err) < 0)
			return -1;
	}
	return 0;
}

static int forget(struct db *db, void *context, struct error *err)
{
	const char *name = context;
	struct worker worker = { 0 };
	int found = text_is_name(name) ? worker_by_name(db, name, &worker, err) : 0;

	if (found <= 0)
		return found ? -1 : fail(err, ERR_NOT_FOUND, "there is no worker '%.100s'", name);
	if (is_online(&worker))
		return fail(err, ERR_CONFLICT, "worker %s is online; stop its agent first", name);
	if (settle_all_but(db, worker.id, (struct ints){ 0 },
			   arena_format(db_arena(db), "worker %s was removed", name), err) < 0 ||
	    end_dependants(db, &worker, err) < 0)
		return -1;
	db_announce(db, TOPIC_QUEUE, 0);
	return worker_delete(db, worker.id, err);
}

int worker_forget(struct db *db, const char *name, struct error *err)
{
	return db_transaction(db, forget, (void *)name, err);
}

int roster_list(struct db *db, struct page page, struct workers *workers, struct error *err)
{
	if (workers_list(db, page, workers, err) < 0)
		return -1;
	EACH(worker, *workers)
		worker->online = is_online(worker);
	return 0;
}
