#include "server/service/explain.h"

#include "common/base/json.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "server/service/placement.h"
#include "server/service/roster.h"

/* How many of a run's running jobs are searched for one that has something to say. */
#define RUNNING_JOBS_READ 20

static bool is_met_anywhere(struct workers workers, struct requirement *requirement)
{
	const struct demand alone = { .requirements = { requirement, 1 } };

	EACH(worker, workers)
		if (!demand_unmet(&alone, worker->facts))
			return true;
	return false;
}

static const char *explain_misfit(struct arena *arena, struct workers workers,
				  const struct demand *demand)
{
	struct texts all = { 0 }, nowhere = { 0 };

	EACH(requirement, demand->requirements) {
		const char *text = requirement_text(arena, requirement);

		*PUSH(arena, &all) = text;
		if (!is_met_anywhere(workers, requirement))
			*PUSH(arena, &nowhere) = text;
	}
	if (nowhere.count)
		return arena_format(arena, "no worker has %s", text_join(arena, nowhere, ", nor "));
	if (all.count)
		return arena_format(arena, "no one worker has all of %s",
				    text_join(arena, all, " and "));
	return "no worker has joined the farm";
}

const char *demand_explain(struct explainer *explainer, int64_t user, const struct demand *demand,
			   struct error *err)
{
	struct placement placement;
	struct arena *arena = db_arena(explainer->db);
	const struct worker *offline = NULL;
	bool busy = false;

	if (!explainer->loaded &&
	    roster_list(explainer->db, WHOLE_LIST, &explainer->workers, err) < 0)
		return NULL;
	explainer->loaded = true;
	if (placement_explain(explainer->db, user, demand, &placement, err) < 0)
		return NULL;
	if (placement.obstacle)
		return placement.obstacle;
	EACH(worker, explainer->workers) {
		if (demand_unmet(demand, worker->facts) ||
		    (placement.workers.count && !ints_contain(placement.workers, worker->id)))
			continue;
		if (worker->online && worker->busy < worker->slots)
			return "waiting for a worker to take it";
		busy |= worker->online;
		offline = worker;
	}
	if (offline && placement.workers.count)
		return arena_format(
			arena, "waiting for worker %s, which has its workspace, and is %s",
			offline->name,
			offline->online ? "busy"
					: "offline; deleting the workspace would free the job");
	if (busy)
		return "waiting for a free slot: every worker that fits is busy";
	if (offline)
		return arena_format(arena, "every worker that fits is offline, such as %s",
				    offline->name);
	return explain_misfit(arena, explainer->workers, demand);
}

static const char *explain_running(struct arena *arena, const struct job *job)
{
	const char *silence = NULL;

	if (job->departed)
		silence = arena_format(arena, "worker %s is silent: its agent has stopped",
				       job->worker);
	else if (is_silence(job->silent_ms))
		silence = arena_format(arena, "worker %s has been silent for %s", job->worker,
				       duration_label(job->silent_ms / SECOND * SECOND).text);
	if (job->stop_reason)
		return arena_format(arena, "%s; %s", job->stop_reason,
				    silence ? silence : "waiting for its processes to end");
	if (silence)
		return silence;
	return job->status.verdict == VERDICT_NONE ? job->status.reason : NULL;
}

static const char *explain_blocked(struct arena *arena, const struct job *job)
{
	const char *name;
	json_t *source;

	json_object_foreach(job->sources, name, source)
		if (!json_get_text(source, "commit"))
			return arena_format(arena, "fetching source %s from %s", name,
					    json_get_text(source, "git"));
	if (!job->needs.count)
		return "fetching submodules";
	return arena_format(arena, "waiting for job %s",
			    text_join(arena, job->needs, ", and job "));
}

int job_explain(struct explainer *explainer, struct job *job, struct error *err)
{
	struct arena *arena = db_arena(explainer->db);
	const char *wait;

	if (job->state == STATE_RUNNING)
		job->reason = explain_running(arena, job);
	if (job->state != STATE_QUEUED)
		return 0;
	wait = job->blocked ? explain_blocked(arena, job)
			    : demand_explain(explainer, job->user, &job->demand, err);
	if (!wait)
		return -1;
	job->reason = job->reason ? arena_format(arena, "%s (%s)", wait, job->reason) : wait;
	return 0;
}

static int explain_by(struct explainer *explainer, struct run *run, enum state state, int64_t limit,
		      struct error *err)
{
	struct jobs jobs = { 0 };

	if (jobs_in_state(explainer->db, run->id, state, limit, &jobs, err) < 0)
		return -1;
	EACH(job, jobs) {
		if (job_explain(explainer, job, err) < 0)
			return -1;
		if (!run->reason)
			run->reason = job->reason;
	}
	return 0;
}

int run_explain(struct explainer *explainer, struct run *run, struct error *err)
{
	if (run->counts.running &&
	    explain_by(explainer, run, STATE_RUNNING, RUNNING_JOBS_READ, err) < 0)
		return -1;
	return run->counts.queued && !run->reason ? explain_by(explainer, run, STATE_QUEUED, 1, err)
						  : 0;
}
