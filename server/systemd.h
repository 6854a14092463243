/* Telling systemd that the server answers, so that `systemctl start` returns only then. */
#pragma once

#include "common/base/mem.h"

/* Call before any thread starts. It takes NOTIFY_SOCKET out of the environment of children. */
void systemd_init(struct arena *arena);
void systemd_ready(void);
