/* What the agent tells the server that its host has. It is probed again now and then. */
#pragma once

#include "workers/platform/probe.h"

/* Probes, with the labels on top. The warnings are logged. */
void inventory_init(void);
/* Starts the thread that probes again. */
void inventory_watch(void);

/* These two are for the thread that polls. The result is valid until the next change is taken. */
const struct probe *inventory_now(void);
/* Moves on to a newer probe, if one differs. */
bool inventory_take_change(void);
