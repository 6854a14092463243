/* Choosing jobs from the queue for one worker, and putting them on offer to it. */
#pragma once

#include "server/store/queue.h"
#include "server/store/worker.h"

struct claim {
	struct worker worker; /* only its id is given; it is read under its lock */
	struct lanes lanes;   /* the queue as just read; without any, the claim reads it */
	/* If it offers anything, it lists here what is on offer but for `holding`. Without this, it
	 * wakes the worker's poll. */
	struct offers *offers;
	struct ints holding;
};

bool worker_has_vacancy(const struct worker *worker);
/* Fills the worker's free slots. Returns how many offers it has made, or -1. */
int claim_jobs(struct db *db, struct claim *claim, struct error *err);
/* Those that the worker could take a job from. */
struct lanes lanes_fitting(struct arena *arena, struct lanes lanes, const struct worker *worker);
