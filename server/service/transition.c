#include "server/service/transition.h"

#include <inttypes.h>

static int conclude(struct db *db, int64_t run, const struct counts *counts, struct error *err)
{
	struct jobs worst = { 0 };

	db_announce(db, TOPIC_RUN_DONE, run);
	if (counts->passed < counts_total(counts) && jobs_worst(db, run, 1, &worst, err) < 0)
		return -1;
	if (worst.count)
		return run_conclude(db, run, worst.items->verdict, worst.items->reason, err);
	return run_conclude(db, run, VERDICT_PASSED, NULL, err);
}

int transition(struct db *db, const struct move *move, struct error *err)
{
	struct counts counts = { 0 };
	int moved = move->jobs.count ? jobs_move(db, move, &counts, err) : 0;

	if (moved <= 0)
		return moved;
	db_announce(db, TOPIC_RUN, move->run);
	EACH(job, move->jobs)
		db_announce(db, TOPIC_JOB, *job);
	if (move->to == STATE_QUEUED)
		db_announce(db, TOPIC_QUEUE, 0);
	return counts.queued || counts.running ? 0 : conclude(db, move->run, &counts, err);
}

int attempt_release(struct db *db, struct attempt *attempt, struct error *err)
{
	attempt->state = ATTEMPT_DONE;
	db_announce(db, TOPIC_WORKER, attempt->worker_id);
	return attempt_save(db, attempt, err);
}

static int consider_retry(struct db *db, const struct attempt *attempt, struct move *move,
			  struct error *err)
{
	struct job job;

	if (job_find(db, attempt->job, &job, err) < 0)
		return -1;
	if (attempt->number > job.retries || (attempt->state != ATTEMPT_DONE && !job.overlap))
		return 0;
	move->to = STATE_QUEUED;
	move->verdict = VERDICT_NONE;
	move->reason = arena_format(db_arena(db), "attempt %" PRId64 " ended in an error: %s",
				    attempt->number, move->reason);
	return 0;
}

int attempt_end(struct db *db, struct attempt *attempt, enum attempt_state end,
		enum verdict verdict, const char *reason, struct error *err)
{
	struct move move = { attempt->run, { &attempt->job, 1 }, STATE_RUNNING, STATE_DONE, verdict,
			     reason };

	if (attempt->stop_reason && verdict == VERDICT_ERROR) {
		move.verdict = VERDICT_CANCELLED;
		move.reason = attempt->stop_reason;
	}
	if (end == ATTEMPT_ABANDONED && !attempt->stop_reason)
		attempt->stop_reason = reason;
	attempt->state = end;
	db_announce(db, TOPIC_WORKER, attempt->worker_id);
	if (attempt_save(db, attempt, err) < 0 ||
	    (move.verdict == VERDICT_ERROR && consider_retry(db, attempt, &move, err) < 0))
		return -1;
	return transition(db, &move, err);
}

int attempt_seize(struct db *db, int64_t id, struct attempt *attempt, struct error *err)
{
	struct run run;
	int found = attempt_find(db, id, attempt, err);

	if (found <= 0)
		return found;
	if (run_lock(db, attempt->run, &run, err) < 0)
		return -1;
	*attempt = (struct attempt){ 0 };
	return attempt_lock(db, id, attempt, err);
}
