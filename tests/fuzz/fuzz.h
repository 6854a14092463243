/* What the fuzz targets share. Each other file here is one target, and defines fuzz(). */
#pragma once

#include "common/base/fields.h"

/* The input ends where its allocation does. The arena is cleared afterwards. */
void fuzz(struct arena *arena, struct bytes input);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
void fuzz_fail(const char *file, int line, const char *condition) __attribute__((noreturn));

/* Takes what comes before the next line of `====`, or else all that is left. */
struct bytes fuzz_cut(struct bytes *rest);
/* The same as text, which any NUL ends. */
char *fuzz_cut_text(struct arena *arena, struct bytes *rest);
/* The path of a file in memory that holds these bytes until the next call. */
const char *fuzz_file(struct bytes content);

/* Requires that a struct's JSON decodes strictly, into one with the same JSON. */
void require_round_trip(struct arena *arena, const struct field *fields, const void *value,
			size_t size);
