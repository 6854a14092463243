/* What the unit tests share. A test defined with TEST() joins the suite by itself. */
#pragma once

#include <check.h>
#undef fail /* Check's deprecated one */

#include "common/base/buf.h"
#include "common/base/error.h"
#include "common/base/text.h"

/* Fresh for each test. */
extern struct arena *const arena;
extern struct error *const err;

void unit_register(const TTest *test, int rounds);

/* Runs the body `rounds` times, with `_i` counting from 0. */
#define TEST_LOOP(name, rounds)                                    \
	static void name##_body(int _i);                           \
	START_TEST(name)                                           \
	{                                                          \
		name##_body(_i);                                   \
	}                                                          \
	END_TEST                                                   \
	__attribute__((constructor)) static void name##_join(void) \
	{                                                          \
		unit_register(name, (int)(rounds));                \
	}                                                          \
	static void name##_body(int _i)
#define TEST(name) TEST_LOOP(name, 1)

#define assert_ok(result) ck_assert_msg((result) >= 0, "%s", err->text)
#define assert_has(text, part) \
	ck_assert_msg((text) && strstr(text, part), "'%s' lacks '%s'", (text) ? (text) : "", part)
#define assert_refused(result, part)                                                        \
	do {                                                                                \
		ck_assert_int_lt(result, 0);                                                \
		ck_assert_msg(strstr(err->text, part), "'%s' lacks '%s'", err->text, part); \
	} while (0)

/* A number below `bound`, from a sequence that the seed fixes. */
size_t unit_random(uint64_t *seed, size_t bound);
/* An empty folder, removed after the test. */
const char *unit_folder(void);
