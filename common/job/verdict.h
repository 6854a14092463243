/* The states and verdicts of runs, jobs and steps. */
#pragma once

#include "common/base/base.h"

enum state {
	STATE_QUEUED,
	STATE_RUNNING,
	STATE_DONE,
};

/* In rising precedence: a run takes the greatest among its jobs. */
enum verdict {
	VERDICT_NONE,
	VERDICT_SKIPPED,
	VERDICT_PASSED,
	VERDICT_INCONCLUSIVE,
	VERDICT_ERROR,
	VERDICT_FAILED,
	VERDICT_CANCELLED,
};

extern const char *const state_names[STATE_DONE + 1];
/* VERDICT_NONE has no name. */
extern const char *const verdict_names[VERDICT_CANCELLED + 1];

#define EXIT_BAD_REQUEST 2

/* What `kiln` exits with. */
int verdict_exit_status(enum verdict verdict);
