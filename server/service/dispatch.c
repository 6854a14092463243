#include "server/service/dispatch.h"

#include "server/service/placement.h"
#include "server/service/roster.h"
#include "server/service/transition.h"
#include "server/store/queue.h"

int worker_heard(struct db *db, const struct worker *worker, struct error *err)
{
	if (worker->silent_ms < poll_hold_ms() / 2)
		return 0;
	if (worker_seen(db, worker->id, err) < 0)
		return -1;
	if (is_silence(worker->silent_ms))
		db_announce(db, TOPIC_WORKERS, 0);
	return 0;
}

static int fitting_lanes(struct db *db, const struct worker *worker, struct lanes *fitting,
			 struct error *err)
{
	struct lanes lanes = { 0 };

	if (lanes_waiting(db, &lanes, err) < 0)
		return -1;
	EACH(lane, lanes)
		if (!demand_unmet(&lane->demand, worker->facts))
			*PUSH(db_arena(db), fitting) = *lane;
	return 0;
}

struct claim {
	const struct worker *worker;
	struct lanes lanes;
};

/* Takes from each lane in turn, so that one long run does not shut out the others. */
static int claim_jobs(struct db *db, void *context, struct error *err)
{
	const struct claim *claim = context;
	const struct worker *worker = claim->worker;
	struct attempts held = { 0 };
	int64_t busy;

	if (worker_lock(db, worker->id, err) < 0 ||
	    attempts_of_worker(db, worker->id, &held, err) < 0)
		return -1;
	busy = (int64_t)held.count;
	for (int64_t before = -1; before < busy;) {
		before = busy;
		EACH(lane, claim->lanes) {
			int offered =
				busy < worker->slots ? placement_offer(db, lane, worker, err) : 0;

			if (offered < 0)
				return -1;
			busy += offered;
		}
	}
	if (busy > (int64_t)held.count)
		db_announce(db, TOPIC_WORKER, worker->id);
	return 0;
}

static int fill_slots(struct db *db, const struct worker *worker, struct error *err)
{
	struct claim claim = { .worker = worker };

	if (worker->departed || worker->busy >= worker->slots)
		return 0;
	if (fitting_lanes(db, worker, &claim.lanes, err) < 0)
		return -1;
	return claim.lanes.count ? db_transaction(db, claim_jobs, &claim, err) : 0;
}

static const char *stop_reason(struct attempts attempts, int64_t id)
{
	EACH(attempt, attempts)
		if (attempt->id == id)
			return attempt->stop_reason;
	return "the server no longer counts this attempt";
}

int worker_orders(struct db *db, struct worker *worker, const struct poll_request *poll,
		  struct orders *orders, struct error *err)
{
	struct attempts attempts = { 0 };
	bool offered = false;

	if ((poll->removed.count && workspaces_removed(db, worker->id, poll->removed, err) < 0) ||
	    workspaces_to_remove(db, worker->id, orders, err) < 0 ||
	    fill_slots(db, worker, err) < 0 ||
	    attempts_of_worker(db, worker->id, &attempts, err) < 0)
		return -1;
	worker->busy = (int64_t)attempts.count;
	EACH(id, poll->holding) {
		const char *reason = stop_reason(attempts, *id);

		if (reason && !ints_contain(poll->stopping, *id))
			*PUSH(db_arena(db), &orders->stops) = (struct stop_order){ *id, reason };
	}
	EACH(attempt, attempts)
		offered |= attempt->state == ATTEMPT_OFFERED &&
			   !ints_contain(poll->holding, attempt->id);
	return offered ? offers_list(db, worker->id, poll->holding, orders, err) : 0;
}

struct acceptance {
	int64_t worker;
	int64_t id;
	struct attempt attempt;
};

/* Returns 1 when the attempt may run. */
static int accept_offer(struct db *db, void *context, struct error *err)
{
	struct acceptance *acceptance = context;
	struct attempt attempt = { 0 };
	struct move move = { .jobs = { &attempt.job, 1 }, STATE_QUEUED, STATE_RUNNING };
	int found = attempt_seize(db, acceptance->id, &attempt, err);

	acceptance->attempt = attempt;
	if (found <= 0 || attempt.worker_id != acceptance->worker)
		return MIN(found, 0);
	/* Its worker is only now about to start it, so it has no process. */
	if (attempt.state == ATTEMPT_ABANDONED)
		return attempt_release(db, &attempt, err) < 0 ? -1 : 0;
	if (attempt.state != ATTEMPT_OFFERED)
		return attempt.state == ATTEMPT_RUNNING;
	attempt.state = ATTEMPT_RUNNING;
	move.run = attempt.run;
	return attempt_save(db, &attempt, err) < 0 || transition(db, &move, err) < 0 ? -1 : 1;
}

int offer_accept(struct db *db, const struct worker *worker, int64_t id, struct attempt *attempt,
		 struct error *err)
{
	struct acceptance acceptance = { worker->id, id };
	int accepted = db_transaction(db, accept_offer, &acceptance, err);

	*attempt = acceptance.attempt;
	return accepted ? accepted : fail(err, ERR_GONE, "the offer no longer stands");
}
