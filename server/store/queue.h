/*
 * The queue. A job that could start is either a row in its lane, or on offer to one worker. A lane
 * holds one user's jobs that ask the same of a worker.
 */
#pragma once

#include "common/job/demand.h"
#include "common/protocol/messages.h"
#include "server/db/db.h"

struct lane {
	int64_t id, user;
	struct demand demand;
};

struct lanes {
	struct lane *items;
	size_t count;
};

int lane_ensure(struct db *db, int64_t user, const struct demand *demand, int64_t *id,
		struct error *err);
/* Those that hold a job, the one with the oldest job first. */
int lanes_waiting(struct db *db, struct lanes *lanes, struct error *err);
/* Offers the lane's first job to the worker. Returns 1, or 0 when it has none left, or -1. */
int lane_offer(struct db *db, int64_t lane, int64_t worker, int64_t *attempt, struct error *err);

/* Appends what is on offer to the worker, less the attempts that it has. */
int offers_list(struct db *db, int64_t worker, struct ints holding, struct orders *orders,
		struct error *err);
/* Puts the job back in its place. */
int offer_withdraw(struct db *db, int64_t attempt, struct error *err);
/* Takes jobs out of their lanes and off offer. Appends the workers that were offered one. */
int queue_remove(struct db *db, struct ints jobs, struct ints *workers, struct error *err);
