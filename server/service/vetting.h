/* What a job file needs of the farm, checked at submission. */
#pragma once

#include "common/job/plan.h"
#include "server/store/people.h"

/* Refuses a secret that the user lacks, and an input that is not there. Fills in each input's job.
 */
int run_vet(struct db *db, const struct actor *actor, int64_t user, struct run_spec *spec,
	    struct error *err);
