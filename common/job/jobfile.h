/* The job file: YAML or JSON in, a checked run out. docs/job-file.md describes its keys. */
#pragma once

#include "common/job/doc.h"
#include "common/job/plan.h"

struct jobfile_limits {
	int64_t size;
	struct doc_limits doc;
	int64_t jobs;
};

/* `given` are the caller's params. An error names the line, in `err->line` and in its text. */
int jobfile_decode(struct arena *arena, struct bytes text, struct pairs given,
		   const struct jobfile_limits *limits, struct run_spec *run, struct error *err);
