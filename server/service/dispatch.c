#include "server/service/dispatch.h"

#include "server/config.h"
#include "server/service/capacity.h"
#include "server/service/placement.h"
#include "server/service/roster.h"
#include "server/service/transition.h"
#include "server/service/turns.h"
#include "server/service/vacancy.h"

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

struct claim {
	struct worker *worker;
	struct lanes lanes; /* those that it fits */
	bool answered;      /* the worker is about to be told, so its poll need not wake */
	bool leaving;       /* its poll is about to return, so there is no vacancy to open */
	int64_t busy, offered;
};

/* One look at the lanes, each in its turn. */
struct round {
	const struct worker *worker;
	struct turns turns;
	struct shares held;
	struct lanes waiting; /* for what other jobs hold: no later job may take any of it */
	struct ints saving;   /* users with a job that waits for their own devices to come back */
};

static bool must_yield(struct arena *arena, struct round *round, const struct lane *lane)
{
	const struct quota *quota = &round->turns.current->quota;
	int64_t devices = lane->demand.devices.count;

	if (quota_obstacle(arena, quota, &lane->demand)) {
		if (devices && devices <= quota->max_devices)
			*PUSH(arena, &round->saving) = lane->user;
		return true;
	}
	EACH(earlier, round->waiting)
		if (demands_compete(&earlier->demand, &lane->demand))
			return true;
	return devices && ints_contain(round->saving, lane->user);
}

/* Returns 1 if it has offered the lane's first job, or 0, or -1. */
static int try_lane(struct db *db, struct round *round, const struct lane *lane, struct error *err)
{
	bool shares = demand_takes_share(&lane->demand);
	struct taken taken;
	struct room room;
	int64_t home = 0;
	int allowed;

	if (must_yield(db_arena(db), round, lane))
		return 0;
	room = capacity_room(db_arena(db), round->worker, round->held, &lane->demand);
	allowed = placement_allows(db, lane, round->worker, &home, err);
	if (allowed > 0 && room.will_free)
		*PUSH(db_arena(db), &round->waiting) = *lane;
	if (allowed <= 0 || room.lack)
		return MIN(allowed, 0);
	allowed = lane_offer(db, lane, round->worker->id, &taken, err);
	if (allowed <= 0)
		return allowed;
	if (placement_bind(db, lane, round->worker, home, taken.attempt, err) < 0 ||
	    (shares && share_grant(db, taken.attempt, &room.share, err) < 0))
		return -1;
	*PUSH(db_arena(db), &round->held) = room.share;
	turns_take(&round->turns, taken.next_job);
	/* Other workers may have been keeping room for it. */
	if (shares)
		db_announce(db, TOPIC_QUEUE, 0);
	return 1;
}

/* Quotas are exact because they are counted under a lock. One user with none needs no counting. */
static int begin_turns(struct db *db, struct lanes lanes, struct turns *turns, struct error *err)
{
	struct ints users = lanes_users(db_arena(db), lanes, false),
		    limited = lanes_users(db_arena(db), lanes, true);
	struct standings standings = { 0 };

	if ((limited.count && quotas_lock(db, limited, err) < 0) ||
	    ((limited.count || users.count > 1) && standings_list(db, users, &standings, err) < 0))
		return -1;
	*turns = turns_begin(db_arena(db), lanes, standings);
	return 0;
}

static int claim_jobs(struct db *db, void *context, struct error *err)
{
	struct claim *claim = context;
	const struct worker *worker = claim->worker;
	struct round round = { worker };
	struct attempts held = { 0 };
	const struct lane *lane;
	bool shares = false;
	int64_t busy;

	EACH(each, claim->lanes)
		shares |= demand_takes_share(&each->demand);
	if (worker_lock(db, worker->id, err) < 0 ||
	    attempts_of_worker(db, worker->id, &held, err) < 0 ||
	    (shares && shares_list(db, worker->id, &round.held, err) < 0) ||
	    begin_turns(db, claim->lanes, &round.turns, err) < 0)
		return -1;
	for (busy = (int64_t)held.count;
	     busy < worker->slots && (lane = turns_next(&round.turns));) {
		int offered = try_lane(db, &round, lane, err);

		if (offered < 0)
			return -1;
		if (!offered)
			turns_pass(&round.turns);
		busy += offered;
	}
	claim->busy = busy;
	claim->offered = busy - (int64_t)held.count;
	/* Any change starts the watch over offers that lapse. */
	if (claim->offered)
		db_announce(db, TOPIC_WORKER, claim->answered ? 0 : worker->id);
	return 0;
}

static bool has_vacancy(const struct worker *worker)
{
	return !worker->departed && !worker->drain_reason && !worker->trouble &&
	       worker->busy < worker->slots;
}

/* Returns how many offers it has made, or -1. */
static int claim_from(struct db *db, struct claim claim, struct lanes lanes, struct error *err)
{
	EACH(lane, lanes)
		if (worker_fits(db_arena(db), claim.worker, lane->user, &lane->demand))
			*PUSH(db_arena(db), &claim.lanes) = *lane;
	if (!claim.lanes.count || !has_vacancy(claim.worker))
		return 0;
	if (db_transaction(db, claim_jobs, &claim, err) < 0)
		return -1;
	claim.worker->busy = claim.busy;
	return (int)claim.offered;
}

/* The same from the whole queue. A slot that stays free is left to match_next(). */
static int fill_slots(struct db *db, struct claim claim, struct error *err)
{
	struct watch queue = { 0 };
	struct lanes lanes = { 0 };
	int offered;

	if (!has_vacancy(claim.worker))
		return 0;
	watch_add(&queue, TOPIC_QUEUE, 0);
	offered = lanes_waiting(db, &lanes, err) < 0 ? -1 : claim_from(db, claim, lanes, err);
	if (offered < 0 || !has_vacancy(claim.worker) || claim.leaving ||
	    (offered && !claim.answered))
		return offered;
	/* Its poll may be waiting on another server. */
	if ((!vacancy_open(claim.worker) || config.database) && claim.answered)
		db_announce(db, TOPIC_WORKER, claim.worker->id);
	else if (watch_changed(&queue))
		topic_publish((struct topic){ TOPIC_QUEUE }, FROM_ELSEWHERE);
	return offered;
}

int match_next(struct db *db, int64_t round, struct error *err)
{
	struct worker worker = { 0 };
	struct lanes lanes = { 0 };
	int64_t id;
	int offered;

	if (!vacancies_any())
		return 0;
	if (lanes_waiting(db, &lanes, err) < 0)
		return -1;
	id = lanes.count ? vacancy_pick(lanes, round) : 0;
	if (!id)
		return 0;
	offered = worker_by_id(db, id, &worker, err) < 0
			  ? -1
			  : claim_from(db, (struct claim){ &worker }, lanes, err);
	if (offered < 0)
		db_announce(db, TOPIC_WORKER, id);
	else if (!offered && has_vacancy(&worker))
		vacancy_open(&worker);
	return offered < 0 ? -1 : 1;
}

int worker_refill(struct db *db, int64_t id, struct offers *offers, struct error *err)
{
	struct worker worker = { 0 };
	int offered = worker_by_id(db, id, &worker, err) < 0
			      ? -1
			      : fill_slots(db, (struct claim){ &worker, .answered = true }, err);

	return offered > 0 ? offers_list(db, id, (struct ints){ 0 }, offers, err) : offered;
}

static const char *stop_reason(struct attempts attempts, int64_t id)
{
	EACH(attempt, attempts)
		if (attempt->id == id)
			return attempt->stop_reason;
	return "the server no longer counts this attempt";
}

/* A poll may not know of an attempt that came in the reply to a report. */
static void add_stops(struct arena *arena, struct attempts attempts,
		      const struct poll_request *poll, struct orders *orders)
{
	struct ints held = { 0 };

	EACH(id, poll->holding)
		*PUSH(arena, &held) = *id;
	EACH(attempt, attempts)
		if (!ints_contain(poll->holding, attempt->id))
			*PUSH(arena, &held) = attempt->id;
	EACH(id, held) {
		const char *reason = stop_reason(attempts, *id);

		if (reason && !ints_contain(poll->stopping, *id))
			*PUSH(arena, &orders->stops) = (struct stop_order){ *id, reason };
	}
}

int worker_orders(struct db *db, struct worker *worker, const struct poll_request *poll,
		  struct orders *orders, struct error *err)
{
	struct attempts attempts = { 0 };
	int offered = 0;

	if ((poll->removed.count && workspaces_removed(db, worker->id, poll->removed, err) < 0) ||
	    (worker->expiring && workspaces_to_remove(db, worker->id, orders, err) < 0) ||
	    (worker->busy && attempts_of_worker(db, worker->id, &attempts, err) < 0))
		return -1;
	add_stops(db_arena(db), attempts, poll, orders);
	EACH(attempt, attempts)
		offered |= attempt->state == ATTEMPT_OFFERED &&
			   !ints_contain(poll->holding, attempt->id);
	if (!offered)
		offered = fill_slots(db,
				     (struct claim){ worker, .leaving = orders->stops.count ||
									orders->removals.count },
				     err);
	return offered > 0 ? offers_list(db, worker->id, poll->holding, &orders->offers, err)
			   : offered;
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
	move.run = attempt.run;
	return attempt_start(db, attempt.id, err) < 0 || transition(db, &move, err) < 0 ? -1 : 1;
}

int offer_accept(struct db *db, const struct worker *worker, int64_t id, struct attempt *attempt,
		 struct error *err)
{
	struct acceptance acceptance = { worker->id, id };
	int accepted = db_transaction(db, accept_offer, &acceptance, err);

	*attempt = acceptance.attempt;
	return accepted ? accepted : fail(err, ERR_GONE, "the offer no longer stands");
}
