/*
 * Looks for many fixed texts in one pass, at a cost that does not grow with their number. Most
 * lines hold none of them, and so meet no regular expression. Case does not count.
 */
#pragma once

#include "common/base/mem.h"

#define SIEVE_TEXT_MIN 4
#define SIEVE_BITS 14

struct sieve_key {
	struct bytes text;
	size_t tag;
	uint16_t next; /* from 1: another key with the same hash */
	uint64_t pass; /* the last that found it */
};

/* Ready to use when zeroed. */
struct sieve {
	uint16_t heads[1 << SIEVE_BITS];
	LIST_OF(struct sieve_key) keys;
	uint64_t pass;
};

/* Borrows the text, which has SIEVE_TEXT_MIN bytes or more. */
void sieve_add(struct sieve *sieve, struct arena *arena, struct bytes text, size_t tag);
/* Calls `found` once for each key that the line holds. */
void sieve_search(struct sieve *sieve, struct bytes line, void (*found)(void *context, size_t tag),
		  void *context);
