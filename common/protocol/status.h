/*
 * An attempt's status: written by the supervisor, relayed by the agent, stored by the server.
 * Each one replaces the last. Members may be added but never changed.
 */
#pragma once

#include "common/base/fields.h"
#include "common/job/verdict.h"

#define STREAM_MAIN "main"
#define NO_EXIT_CODE (-1)

/* Times count from the attempt's start, on a steady clock, so the worker's date never matters. */
struct step_status {
	enum state state;
	enum verdict verdict;
	const char *reason;
	int64_t exit_code;
	int64_t started_ms;
	int64_t finished_ms;
	/*
	 * Start and end offsets, in turn, of the step's own output in the main stream. An odd count
	 * means that the last span is still growing.
	 */
	struct ints spans;
};

struct stream_size {
	const char *name;
	int64_t size;
};

struct stream_sizes {
	struct stream_size *items;
	size_t count;
};

struct attempt_status {
	int64_t revision;     /* rises with each status */
	enum verdict verdict; /* set in the last one, when no process is left */
	const char *reason;
	LIST_OF(struct step_status) steps; /* those that have started */
	struct stream_sizes
		streams; /* in the order they began; sizes count once it has a verdict */
};

extern const struct field stream_size_fields[];
extern const struct field attempt_status_fields[];

/* NULL when the stream is not listed. */
struct stream_size *stream_sizes_find(struct stream_sizes streams, const char *name);
