#include "server/service/transition.h"

#include <inttypes.h>

#include "server/service/stages.h"
#include "server/store/source.h"
#include "server/store/workspace.h"

static int conclude(struct db *db, int64_t id, const struct run *run, struct error *err)
{
	struct jobs worst = { 0 };
	struct cells cells = { 0 };
	const char *unproven;

	db_announce(db, TOPIC_RUN_DONE, id);
	if ((run->counts.passed < counts_total(&run->counts) &&
	     jobs_worst(db, id, 1, &worst, err) < 0) ||
	    (run->staged &&
	     (sources_abandon(db, id, err) < 0 || cells_list(db, id, &cells, err) < 0)))
		return -1;
	if (worst.count)
		return run_conclude(db, id, worst.items->verdict, worst.items->reason, err);
	unproven = unproven_control(cells);
	if (unproven)
		return run_conclude(db, id, VERDICT_INCONCLUSIVE,
				    arena_format(db_arena(db),
						 "the control arm of job %s never showed the "
						 "fault, so the rest proves nothing",
						 unproven),
				    err);
	return run_conclude(db, id, VERDICT_PASSED, NULL, err);
}

/* Returns 1 if a job of a staged run has ended, and the run goes on. */
static int move_jobs(struct db *db, const struct move *move, struct error *err)
{
	struct run run = { 0 };
	int moved = move->jobs.count ? jobs_move(db, move, &run, err) : 0, released;

	if (moved <= 0)
		return moved;
	db_announce(db, TOPIC_RUN, move->run);
	EACH(job, move->jobs)
		db_announce(db, TOPIC_JOB, *job);
	released =
		run.staged && move->to == STATE_DONE ? workspaces_release(db, move->run, err) : 0;
	if (released < 0)
		return -1;
	if (released || move->to == STATE_QUEUED)
		db_announce(db, TOPIC_QUEUE, 0);
	if (!run.counts.queued && !run.counts.running)
		return conclude(db, move->run, &run, err) < 0 ? -1 : 0;
	return run.staged && move->to == STATE_DONE;
}

int transition_alone(struct db *db, const struct move *move, struct error *err)
{
	return move_jobs(db, move, err) < 0 ? -1 : 0;
}

int transition(struct db *db, const struct move *move, struct error *err)
{
	int staged = move_jobs(db, move, err), unfinished = 0;

	if (staged <= 0)
		return staged;
	/* Until the last of a name has ended well, nothing changes for those that need it. */
	if (move->jobs.count == 1 && (move->verdict == VERDICT_PASSED || move->fault_shown))
		unfinished = name_is_unfinished(db, move->run, *move->jobs.items, err);
	return unfinished ? MIN(unfinished, 0) : stages_advance(db, move->run, err);
}

static int leave(struct db *db, struct attempt *attempt, enum attempt_state end, struct error *err)
{
	int limited;

	attempt->state = end;
	limited = attempt_save(db, attempt, err);
	if (!attempt->answered)
		db_announce(db, TOPIC_WORKER, attempt->worker_id);
	if (limited > 0)
		db_announce(db, TOPIC_QUEUE, 0); /* any worker may now have that user's next job */
	return MIN(limited, 0);
}

int attempt_release(struct db *db, struct attempt *attempt, struct error *err)
{
	return leave(db, attempt, ATTEMPT_DONE, err);
}

static int consider_retry(struct db *db, const struct attempt *attempt, struct move *move,
			  struct error *err)
{
	struct job job;

	if (job_terms(db, attempt->job, &job, err) < 0)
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
		struct ruling ruling, struct error *err)
{
	struct move move = { attempt->run,   { &attempt->job, 1 }, STATE_RUNNING,     STATE_DONE,
			     ruling.verdict, ruling.reason,        ruling.fault_shown };

	if (attempt->stop_reason && move.verdict == VERDICT_ERROR) {
		move.verdict = VERDICT_CANCELLED;
		move.reason = attempt->stop_reason;
	}
	if (end == ATTEMPT_ABANDONED && !attempt->stop_reason)
		attempt->stop_reason = ruling.reason;
	if (leave(db, attempt, end, err) < 0 ||
	    (move.verdict == VERDICT_ERROR && consider_retry(db, attempt, &move, err) < 0))
		return -1;
	return transition(db, &move, err);
}
