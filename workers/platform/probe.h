/* Finding out what a host has. A tool that hangs or prints nonsense costs a warning, and never the
 * agent. */
#pragma once

#include "common/protocol/device.h"

/* Zero it, and set `sysroot` to "" or a folder. */
struct probe {
	const char *sysroot;
	struct arena arena;
	struct pairs facts;
	struct devices devices;
	struct texts warnings;
};

extern const struct field probe_fields[];

void probe_host(struct probe *probe);
void probe_clear(struct probe *probe);
/* Differs after each reboot. */
const char *host_boot_id(struct arena *arena);

/* Each adds its part. A new accelerator is one more of these, and a row in probe.c. */
void probe_system(struct probe *probe);
void probe_cpu(struct probe *probe);
void probe_toolchains(struct probe *probe);
void probe_cuda(struct probe *probe);
void probe_rocm(struct probe *probe);
void probe_ascend(struct probe *probe);

/* For those. A value that is NULL or empty sets no fact. */
void probe_fact(struct probe *probe, const char *name, const char *value);
void probe_warn(struct probe *probe, const char *format, ...) PRINTF(2, 3);
/* The text of a file under the sysroot, or "". */
const char *probe_read(struct probe *probe, const char *format, ...) PRINTF(2, 3);
/* What a tool on the PATH prints, whatever its status. NULL if it is missing or hangs. `words` are
 * split at blanks. */
const char *probe_run(struct probe *probe, const char *words);
/* What group 1 of the pattern first matches, where ^ and $ are a line's ends. NULL if nothing, or
 * if `text` is. */
const char *probe_find(struct probe *probe, const char *text, const char *pattern);
/* The same as a number, or 0. */
int64_t probe_number(struct probe *probe, const char *text, const char *pattern);
/* The NUMA node of a PCI device, from an id such as 00000035:03:00.0; or 0. */
int64_t probe_numa(struct probe *probe, const char *bus_id);
