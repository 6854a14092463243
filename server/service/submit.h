/* Turning a job file into a run. */
#pragma once

#include "server/store/people.h"
#include "server/store/run.h"

struct submit {
	const struct actor *actor;
	struct bytes job_file;
	struct pairs params;
	const char *key; /* the Idempotency-Key, or NULL */
};

/* Checks it, and stores nothing. */
int run_preview(struct db *db, const struct submit *submit, struct run_spec *spec,
		struct error *err);
/* Returns 1 with a new run, or 0 with the one that the key made before, or -1. */
int run_submit(struct db *db, const struct submit *submit, int64_t *run, struct error *err);
