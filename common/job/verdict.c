#include "common/job/verdict.h"

const char *const state_names[] = {
	[STATE_QUEUED] = "queued",
	[STATE_RUNNING] = "running",
	[STATE_DONE] = "done",
};

const char *const verdict_names[] = {
	[VERDICT_SKIPPED] = "skipped",
	[VERDICT_PASSED] = "passed",
	[VERDICT_INCONCLUSIVE] = "inconclusive",
	[VERDICT_ERROR] = "error",
	[VERDICT_FAILED] = "failed",
	[VERDICT_CANCELLED] = "cancelled",
};

int verdict_exit_status(enum verdict verdict)
{
	switch (verdict) {
	case VERDICT_PASSED:
		return 0;
	case VERDICT_FAILED:
	case VERDICT_SKIPPED:
		return 1;
	case VERDICT_INCONCLUSIVE:
		return 4;
	case VERDICT_CANCELLED:
		return 5;
	default:
		return 3;
	}
}
