/* An uploaded tarball. What is written anew must itself be accepted, and stay as it is. */
#include "tests/fuzz/fuzz.h"

#include "common/base/text.h"
#include "server/blob/tarball.h"

#define SIZE_MAX_UNPACKED (256 * KIB)

static struct draft *repack(struct arena *arena, const char *path, struct error *err)
{
	struct draft *draft = draft_new(arena, P_tmpdir, err);
	struct texts roots = { 0 };

	REQUIRE(draft);
	if (tarball_repack(arena, path, SIZE_MAX_UNPACKED, draft, &roots, err) < 0)
		return NULL;
	EACH(root, roots)
		REQUIRE(**root && !strchr(*root, '/') && !text_equal(*root, ".."));
	return draft;
}

void fuzz(struct arena *arena, struct bytes input)
{
	struct error err;
	struct draft *first = repack(arena, fuzz_file(input), &err), *second;

	if (!first) {
		REQUIRE(err.code == ERR_INVALID || err.code == ERR_TOO_LARGE);
		return;
	}
	second = repack(arena, first->path, &err);
	if (!second)
		fuzz_fail(__FILE__, __LINE__, err.text);
	REQUIRE(text_equal(digest_hex(arena, &first->digest), digest_hex(arena, &second->digest)));
}
