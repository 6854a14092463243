/* The agent that --local-agent runs beside the server. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"

/* It ends with the calling thread. Returns its process id, or -1. */
pid_t local_agent_start(const char *data, const char *url, struct error *err);
