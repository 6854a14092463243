/* What any Linux host says about itself. */
#pragma once

#include "common/base/mem.h"

/* Sets host, arch, cpus, kernel, os, glibc and containment. */
void host_probe(struct arena *arena, struct pairs *facts);
/* Differs after each reboot. */
const char *host_boot_id(struct arena *arena);
