/* Running one step: start it, carry its output, and see that all of its processes end. */
#include <errno.h>
#include <poll.h>
#include <sys/wait.h>

#include "workers/supervisor/script.h"

#define READ_SIZE (256 * KIB)
/* How often processes that send no SIGCHLD are looked for. */
#define LOOK_EVERY 50

struct execution {
	struct supervisor *supervisor;
	const struct step_plan *plan;
	struct step_status *status;
	struct arena arena;
	struct script script;
	pid_t shell; /* 0 once it has ended */
	int output;
	int64_t deadline;
	struct ending ending;
	struct outcome outcome;
};

#define fail_step(execution, format, ...)                                                   \
	outcome_set(&(execution)->outcome, &(execution)->supervisor->arena, VERDICT_FAILED, \
		    "step '%s' " format, (execution)->plan->name, __VA_ARGS__)

static int start(struct execution *execution, size_t index, struct error *err)
{
	AUTO(fd_close) int writer = -1;
	int ends[2];

	if (script_prepare(&execution->arena, execution->supervisor, index, &execution->script,
			   err) < 0)
		return -1;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot make a pipe");
	execution->output = ends[0];
	writer = ends[1];
	fcntl(execution->output, F_SETFL, O_NONBLOCK);
	execution->shell = spawn(&(struct spawn){ execution->script.argv,
						  environment_block(&execution->arena,
								    execution->script.environment),
						  execution->supervisor->workspace, writer,
						  .new_session = true },
				 err);
	return execution->shell < 0 ? -1 : 0;
}

/* Returns whether there was any. */
static bool carry_output(struct execution *execution)
{
	static char bytes[READ_SIZE];
	ssize_t size = execution->output < 0 ? -1 : read(execution->output, bytes, sizeof(bytes));

	if (size == 0)
		fd_close(&execution->output);
	if (size > 0)
		journal_append(&execution->supervisor->journal, MAIN,
			       (struct bytes){ bytes, (size_t)size });
	return size > 0;
}

static void shell_ended(struct execution *execution, int status)
{
	const char *shortfall =
		script_fell_short(&execution->arena, &execution->script, execution->plan, status);

	execution->shell = 0;
	execution->status->exit_code = wait_status_code(status);
	if (shortfall || status)
		fail_step(execution, "%s",
			  shortfall ? shortfall : wait_status_text(&execution->arena, status));
}

/* Returns whether any process is left. */
static bool reap(struct execution *execution)
{
	AUTO(arena_clear) struct arena scratch = { 0 };
	const struct family *family = &execution->supervisor->family;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == execution->shell)
			shell_ended(execution, status);
	return pid == 0 || (family->spool && family_list(&scratch, family).count);
}

static void check_limits(struct execution *execution)
{
	if (supervisor_must_stop(execution->supervisor) && !execution->outcome.verdict)
		execution->outcome = execution->supervisor->stop;
	if (clock_ms() >= execution->deadline)
		fail_step(execution, "ran past its time limit of %s",
			  duration_label(execution->plan->timeout_ms).text);
}

static void await_event(struct execution *execution)
{
	struct supervisor *supervisor = execution->supervisor;
	struct pollfd ready[] = { { execution->output, POLLIN },
				  { supervisor->signals, POLLIN },
				  { supervisor->control, POLLIN } };
	int64_t until = MIN(execution->deadline, supervisor->deadline);

	if (execution->outcome.verdict || !execution->shell)
		until = clock_ms() + LOOK_EVERY;
	while (poll(ready, LENGTH(ready), poll_timeout(until)) == 1 && ready[0].revents &&
	       clock_ms() < until && !supervisor->journal.failed) {
		carry_output(execution);
		ready[0].fd = execution->output;
	}
	carry_output(execution);
}

static void watch(struct execution *execution)
{
	for (;;) {
		AUTO(arena_clear) struct arena scratch = { 0 };

		check_limits(execution);
		if (!reap(execution))
			break;
		if (execution->outcome.verdict)
			family_end(&execution->arena, &scratch, &execution->supervisor->family,
				   &execution->ending);
		await_event(execution);
	}
	/* A process outside the family may have been handed the pipe, so its end is not waited for.
	 */
	for (int reads = 0; reads < 16 && carry_output(execution); reads++)
		continue;
}

struct outcome step_run(struct supervisor *supervisor, size_t index)
{
	struct journal *journal = &supervisor->journal;
	struct execution execution = { supervisor, &supervisor->plan.steps.items[index],
				       .output = -1 };
	struct error err;

	journal_note(journal, "step %zu of %zu: %s", index + 1, supervisor->plan.steps.count,
		     execution.plan->name);
	execution.status = journal_begin_step(journal);
	execution.deadline =
		execution.plan->timeout_ms ? clock_ms() + execution.plan->timeout_ms : INT64_MAX;
	journal_publish(journal);
	if (start(&execution, index, &err) < 0)
		outcome_of_error(&execution.outcome, &supervisor->arena, &err);
	else
		watch(&execution);
	if (!execution.outcome.verdict)
		execution.outcome.verdict = VERDICT_PASSED;
	journal_end_step(journal, execution.outcome.verdict, execution.outcome.reason);
	fd_close(&execution.output);
	arena_clear(&execution.arena);
	return execution.outcome;
}
