/* What holds between the jobs of a run. */
#pragma once

#include "common/job/doc.h"
#include "common/job/plan.h"

/*
 * Refuses a `needs` that names no job of the file, and a cycle. Drops one whose job `when` has
 * dropped. Gives the jobs that share a kept workspace the requirements of them all. `jobs` is the
 * file's, or NULL.
 */
int graph_settle(struct arena *arena, const struct node *jobs, struct run_spec *run,
		 struct error *err);
