#include "common/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Some milliseconds of backtracking; an honest pattern needs a few steps a byte. */
#define MATCH_STEPS_MAX 2000000
#define MATCH_HEAP_KIB_MAX 8192

struct pattern {
	pcre2_code *code;
	pcre2_match_data *groups;
	pcre2_match_context *limits;
};

static void release(void *object)
{
	struct pattern *pattern = object;

	pcre2_match_context_free(pattern->limits);
	pcre2_match_data_free(pattern->groups);
	pcre2_code_free(pattern->code);
}

struct pattern *pattern_compile(struct arena *arena, const char *source, enum pattern_flags flags,
				struct error *err)
{
	uint32_t options = flags == PATTERN_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0;
	struct pattern *pattern = arena_defer(arena, release, NEW(arena, struct pattern));
	PCRE2_UCHAR why[160];
	size_t offset = 0;
	int code = 0;

	pattern->code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
				      options | PCRE2_NEVER_UTF, &code, &offset, NULL);
	if (!pattern->code) {
		pcre2_get_error_message(code, why, sizeof(why));
		error_set(err, ERR_INVALID, 0,
			  "the pattern '%.200s' is malformed at character %zu: %s", source, offset,
			  (const char *)why);
		return NULL;
	}
	pattern->groups = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	pattern->limits = pcre2_match_context_create(NULL);
	if (!pattern->groups || !pattern->limits)
		abort();
	pcre2_set_match_limit(pattern->limits, MATCH_STEPS_MAX);
	pcre2_set_heap_limit(pattern->limits, MATCH_HEAP_KIB_MAX);
	return pattern;
}

enum pattern_result pattern_match(struct pattern *pattern, struct bytes text)
{
	int found = pcre2_match(pattern->code, (PCRE2_SPTR)text.data, text.size, 0, 0,
				pattern->groups, pattern->limits);

	if (found == PCRE2_ERROR_NOMATCH)
		return PATTERN_MISSED;
	return found < 0 ? PATTERN_GAVE_UP : PATTERN_MATCHED;
}
