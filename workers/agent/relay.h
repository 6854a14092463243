/* Carrying an attempt's logs and status from its spool to the server. */
#pragma once

#include "workers/agent/attempt.h"

/* Returns once the attempt has no process, and the server has all of it or wants none of it. */
void relay_until_finished(struct attempt *attempt);
