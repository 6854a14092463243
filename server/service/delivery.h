/* Sending commit statuses and completion webhooks. */
#pragma once

#include "server/service/chore.h"
#include "server/store/people.h"

/* One try, whose outcome it records. */
chore_fn delivery_send;
int delivery_retry(struct db *db, const struct actor *actor, int64_t id, struct error *err);
