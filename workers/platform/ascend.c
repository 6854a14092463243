/* Ascend NPUs, from `npu-smi info`, which gives two rows to each chip. */
#include "workers/platform/probe.h"

#include <inttypes.h>

#include "common/base/text.h"

#define FIRST_ROW "^\\|\\s*\\d+\\s+\\S+\\s*\\|\\s*"
#define BUS_ID "\\|\\s*([0-9A-Fa-f]{4}:[0-9A-Fa-f:.]+|NA)\\s*\\|"

static void add_chip(struct probe *probe, const char *first, const char *second)
{
	const char *name = probe_find(probe, first, "^\\|\\s*\\d+\\s+(\\S+)"),
		   *health = probe_find(probe, first, FIRST_ROW "([A-Za-z]+)\\s*\\|");
	/* Where a card has several chips, the second row numbers them across the host. */
	const char *id = probe_find(probe, second, "^\\|\\s*\\d+\\s+(\\d+)\\s*\\|");
	struct device chip = { "ascend", probe_number(probe, id ? id : first, "(\\d+)") };

	if (!name || !health || !probe_find(probe, second, "^\\|[\\d\\s]+" BUS_ID))
		return;
	chip.numa = probe_numa(probe, second);
	chip.address =
		probe_find(probe, probe_read(probe, "/etc/hccn.conf"),
			   arena_format(&probe->arena, "^address_%" PRId64 "=(\\S+)", chip.id));
	chip.model = name;
	chip.arch = arena_format(&probe->arena, "ascend%s",
				 text_after(name, "Ascend") ? text_after(name, "Ascend") : name);
	/* The last pair is HBM, on a chip that has any. */
	chip.memory_mb = probe_number(probe, second, "/\\s*(\\d+)\\s*\\|\\s*$");
	chip.healthy = text_equal(health, "OK") || text_equal(health, "Warning");
	chip.note = chip.healthy ? NULL : arena_format(&probe->arena, "its health is %s", health);
	*PUSH(&probe->arena, &probe->devices) = chip;
}

void probe_ascend(struct probe *probe)
{
	const char *said = probe_run(probe, "npu-smi info");
	struct texts rows = text_split(&probe->arena, said ? said : "", "\n");
	size_t before = probe->devices.count;

	probe_fact(
		probe, "cann",
		probe_find(probe,
			   probe_read(probe, "/usr/local/Ascend/ascend-toolkit/latest/version.cfg"),
			   "^toolkit_running_version=\\[[^:\\]]*:([^\\]]+)\\]"));
	probe_fact(probe, "ascend_driver",
		   probe_find(probe, said, "npu-smi \\S+\\s+Version: (\\S+)"));
	for (size_t i = 0; i + 1 < rows.count; i++)
		add_chip(probe, rows.items[i], rows.items[i + 1]);
	if (said && probe->devices.count == before)
		probe_warn(probe, "npu-smi lists no NPU");
}
