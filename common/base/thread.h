/* Starting threads, and telling them to end. */
#pragma once

#include <pthread.h>

#include "common/base/base.h"

/* Aborts on failure, as allocation does. */
pthread_t thread_start(void *(*body)(void *), void *context);

/* A latch is a descriptor that stays readable once it is set, so poll() can wait on it too. */
int latch_new(void);
void latch_set(int latch);
/* Whether it is set, after waiting that long for it at most. */
bool latch_wait(int latch, int64_t duration);
