/* A job from start to end: its workspace, then each step. */
#include <inttypes.h>

#include "common/base/text.h"
#include "common/base/tree.h"
#include "workers/supervisor/supervisor.h"

static int prepare_workspace(struct supervisor *supervisor, struct error *err)
{
	struct arena *arena = &supervisor->arena;

	supervisor->workspace = dir_ensure(
		arena, arena_format(arena, "%s/workspace", supervisor->order.site), 0777, err);
	if (!supervisor->workspace)
		return -1;
	supervisor->workspace_fd =
		file_open(AT_FDCWD, supervisor->workspace, O_RDONLY | O_DIRECTORY, 0, err);
	if (supervisor->workspace_fd < 0)
		return -1;
	EACH(file, supervisor->plan.files)
		if (tree_write(supervisor->workspace_fd, file->name, text_bytes(file->value),
			       text_after(file->value, "#!") ? 0777 : 0666, err) < 0)
			return -1;
	return 0;
}

struct outcome job_run(struct supervisor *supervisor)
{
	const struct offer *offer = &supervisor->order.offer;
	struct outcome outcome = { VERDICT_PASSED };
	struct error err;

	journal_note(&supervisor->journal,
		     "run %" PRId64 ", job %" PRId64 ", attempt %" PRId64 ", on %s", offer->run,
		     offer->job, offer->attempt, supervisor->order.worker);
	if (fields_decode(&supervisor->arena, offer->plan, job_plan_fields, UNKNOWN_REFUSED,
			  &supervisor->plan, &err) < 0)
		outcome_set(&supervisor->stop, &supervisor->arena, VERDICT_ERROR,
			    "worker %s needs a newer Kiln for this job: %s",
			    supervisor->order.worker, err.text);
	else if (prepare_workspace(supervisor, &err) < 0)
		outcome_of_error(&supervisor->stop, &supervisor->arena, &err);
	supervisor->deadline = clock_ms() + supervisor->plan.timeout_ms;
	if (supervisor->stop.verdict)
		return supervisor->stop;
	for (size_t i = 0; outcome.verdict == VERDICT_PASSED && i < supervisor->plan.steps.count;
	     i++) {
		if (supervisor_must_stop(supervisor))
			return supervisor->stop;
		journal_note(&supervisor->journal, "step %zu of %zu: %s", i + 1,
			     supervisor->plan.steps.count, supervisor->plan.steps.items[i].name);
		supervisor->journal.status.progress = (struct progress){ 0 };
		outcome = step_run(supervisor, i);
	}
	return outcome;
}
