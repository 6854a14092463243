/* Whether a worker that fits a job has room for it now. */
#pragma once

#include "common/job/demand.h"
#include "server/store/share.h"
#include "server/store/worker.h"

struct room {
	struct share share; /* what the job would get */
	const char *lack;   /* why it cannot, or NULL */
	bool will_free;     /* other jobs hold what it lacks, so waiting will mend it */
};

static inline bool demand_takes_share(const struct demand *demand)
{
	return demand->devices.kind || demand->cpus || demand->memory_mb;
}

/* `held` may have other workers' shares too. */
struct room capacity_room(struct arena *arena, const struct worker *worker, struct shares held,
			  const struct demand *demand);
/* Whether the second job could take some of what the first is waiting for. */
bool demands_compete(const struct demand *waiting, const struct demand *other);
