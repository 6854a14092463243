/* The attempts that the agent holds, each with a thread of its own. */
#pragma once

#include "workers/spool/spool.h"

/* Takes up whatever an earlier agent left in the spool. Their threads wait for holding_resume(). */
int holding_adopt(struct error *err);
void holding_resume(void);

void holding_take(const struct offer *offer);
/* False if the request could not be written down. */
bool holding_stop(int64_t id, const struct stop_request *stop);
void holding_list(struct arena *arena, struct poll_request *poll);

/* Takes no more offers. With `stop`, it ends the jobs too, and waits a while for their reports. */
void holding_close(const struct stop_request *stop);
