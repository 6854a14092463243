/* Which workspace a job is to run in, and so on which worker. */
#pragma once

#include "server/store/people.h"
#include "server/store/queue.h"
#include "server/store/worker.h"
#include "server/store/workspace.h"

/* In a transaction. Offers the lane's first job, if its workspace allows. Returns 1, or 0, or -1.
 */
int placement_offer(struct db *db, const struct lane *lane, const struct worker *worker,
		    struct error *err);

struct placement {
	struct ints workers;  /* the only ones that may take the job; empty for any */
	const char *obstacle; /* why none of them may now, or NULL */
};

int placement_explain(struct db *db, int64_t user, const struct demand *demand,
		      struct placement *placement, struct error *err);
/* One's own, or as an admin anyone's. ERR_CONFLICT while it is in use. */
int workspace_delete(struct db *db, const struct actor *actor, int64_t id, struct error *err);
