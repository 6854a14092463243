/* Users' regular expressions (PCRE2), over bytes, with a bound on the work of each match. */
#pragma once

#include "common/base/error.h"
#include "common/base/mem.h"

struct pattern;

enum pattern_flags {
	PATTERN_SEARCH = 0,
	PATTERN_WHOLE = 1, /* must match all of the text */
};

enum pattern_result {
	PATTERN_MISSED,
	PATTERN_MATCHED,
	PATTERN_GAVE_UP, /* too much backtracking: the answer is unknown */
};

/* The arena owns it. One thread uses it at a time. */
struct pattern *pattern_compile(struct arena *arena, const char *source, enum pattern_flags flags,
				struct error *err);
enum pattern_result pattern_match(struct pattern *pattern, struct bytes text);
