/* Counting how often something happens for each key, in bounded memory. Safe in any thread. */
#pragma once

#include <pthread.h>

#include "common/base/base.h"

#define THROTTLE_SETS 256
#define THROTTLE_WAYS 8

/* A whole minute's allowance may be spent at once, and comes back evenly. */
struct throttle {
	const int64_t *per_minute;
	pthread_mutex_t lock;
	struct allowance {
		uint64_t key;
		double whole_at; /* the clock_ms() time when all of it is back */
	} sets[THROTTLE_SETS][THROTTLE_WAYS];
};

/* Spends one and returns 0; or, with none left, returns the milliseconds until there is one. */
int64_t throttle_spend(struct throttle *throttle, const char *key);
/* The same, but it spends nothing. */
int64_t throttle_peek(struct throttle *throttle, const char *key);
