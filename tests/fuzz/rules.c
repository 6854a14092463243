/* One text as a check, an `expect`, a metric's pattern and a requirement; then a line for them. */
#include "tests/fuzz/fuzz.h"

#include <math.h>

#include "common/evidence/rule.h"
#include "common/job/demand.h"

static void try_metric(struct arena *arena, const char *text, struct bytes line)
{
	struct error err;
	struct pattern *pattern = metric_pattern(arena, text, &err);
	struct span span;

	if (pattern && pattern_match(pattern, line) == PATTERN_MATCHED)
		REQUIRE(pattern_group(pattern, 1, &span) && span.end <= line.size);
}

void fuzz(struct arena *arena, struct bytes input)
{
	const char *text = fuzz_cut_text(arena, &input);
	struct needle needle;
	struct check check;
	struct error err;

	if (check_parse(arena, text, &check, &err) == 0) {
		REQUIRE(check.left.metric && check.left.aggregate < AGGREGATES);
		REQUIRE(check.if_less || check.if_equal || check.if_greater);
		REQUIRE(!check_holds(&check, NAN, 1) && !check_holds(&check, 1, NAN));
	}
	if (needle_parse(arena, text, &needle, &err) == 0)
		needle_search(&needle, input);
	try_metric(arena, text, input);
	if (requirement_check_syntax(text, &err) == 0)
		requirement_matches(text, fuzz_cut_text(arena, &input));
}
