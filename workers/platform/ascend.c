/* Ascend NPUs, from `npu-smi info`, which gives two rows to each chip, and then lists processes. */
#include "workers/platform/probe.h"

#include <inttypes.h>

#include "common/base/text.h"

#define FIRST_ROW "^\\|\\s*\\d+\\s+\\S+\\s*\\|\\s*"
#define SECOND_ROW "^\\|[\\d\\s]+\\|\\s*(?:[0-9A-Fa-f]{4}:[0-9A-Fa-f:.]+|NA)\\s*\\|\\s*"
#define LEADING "^\\|\\s*(\\d+)"
#define NEXT_TO_LEADING "^\\|\\s*\\d+\\s+(\\d+)\\s*\\|"

struct chip {
	const char *first, *second; /* its rows */
	const char *health;
	int64_t card, place, id;
};

struct chips {
	struct chip *items;
	size_t count;
};

static struct chips read_chips(struct probe *probe, struct texts rows)
{
	struct chips chips = { 0 };

	for (size_t i = 0; i + 1 < rows.count; i++) {
		struct chip chip = { rows.items[i], rows.items[i + 1] };

		chip.health = probe_find(probe, chip.first, FIRST_ROW "([A-Za-z]+)\\s*\\|");
		if (!chip.health || !probe_find(probe, chip.second, SECOND_ROW "()"))
			continue;
		chip.card = probe_number(probe, chip.first, LEADING);
		chip.place = probe_number(probe, chip.second, LEADING);
		/* Where a card has several chips, the second row numbers them across the host. */
		chip.id = probe_reading(probe, chip.second, NEXT_TO_LEADING);
		chip.id = chip.id == UNKNOWN ? chip.card : chip.id;
		*PUSH(&probe->arena, &chips) = chip;
	}
	return chips;
}

static const char *find_address(struct probe *probe, int64_t id)
{
	const char *address =
		probe_find(probe, probe_read(probe, "/etc/hccn.conf"),
			   arena_format(&probe->arena, "^address_%" PRId64 "=(\\S+)", id));

	return address ? address
		       : probe_find(probe,
				    probe_run(probe,
					      arena_format(&probe->arena,
							   "hccn_tool -i %" PRId64 " -ip -g", id)),
				    "^ipaddr:\\s*([\\d.]+)");
}

static struct device *add_device(struct probe *probe, int64_t id, const char *name)
{
	const char *number = text_after(name, "Ascend");
	struct device *device = PUSH(&probe->arena, &probe->devices);

	*device = (struct device){ "ascend",
				   id,
				   name,
				   arena_format(&probe->arena, "ascend%s", number ? number : name),
				   .healthy = true,
				   .address = find_address(probe, id) };
	return device;
}

static void add_chip(struct probe *probe, const struct chip *chip)
{
	struct device *device = add_device(
		probe, chip->id, probe_find(probe, chip->first, "^\\|\\s*\\d+\\s+(\\S+)"));

	device->bus = probe_bus(probe, chip->second);
	/* The last pair is HBM, on a chip that has any. */
	device->memory_mb = probe_number(probe, chip->second, "/\\s*(\\d+)\\s*\\|\\s*$");
	device->healthy = text_equal(chip->health, "OK") || text_equal(chip->health, "Warning");
	if (!device->healthy)
		device->note = arena_format(&probe->arena, "its health is %s", chip->health);
}

/* For a layout of the table that is not known. A card's controller has no logical id. */
static void read_mapping(struct probe *probe)
{
	struct texts rows = probe_lines(probe, probe_run(probe, "npu-smi info -m"));

	EACH(row, rows) {
		int64_t id = probe_reading(probe, *row, "^\\d+\\s+\\d+\\s+(\\d+)\\s+\\S");

		if (id != UNKNOWN)
			add_device(probe, id, probe_find(probe, *row, "(\\S+)$"));
	}
}

void probe_ascend(struct probe *probe)
{
	const char *said = probe_run(probe, "npu-smi info");
	const char *root = probe_find(probe, probe_read(probe, "/etc/ascend_install.info"),
				      "^Driver_Install_Path_Param=(/.*)");
	struct chips chips = read_chips(probe, probe_lines(probe, said));
	size_t before = probe->devices.count;
	const char *versions = probe_read(probe, "%s/ascend-toolkit/latest/version.cfg",
					  root ? root : "/usr/local/Ascend");

	probe_fact(probe, "ascend_root", root);
	probe_fact(
		probe, "cann",
		probe_find(probe, versions, "^toolkit_running_version=\\[[^:\\]]*:([^\\]]+)\\]"));
	probe_fact(probe, "ascend_driver",
		   probe_find(probe, said, "npu-smi \\S+\\s+Version: (\\S+)"));
	EACH(chip, chips)
		add_chip(probe, chip);
	if (said && !chips.count)
		read_mapping(probe);
	if (said && probe->devices.count == before)
		probe_warn(probe, "npu-smi lists no NPU");
}

static void add_user(struct probe *probe, struct chips chips, const char *row)
{
	struct device_user user = { probe_reading(probe, row,
						  "^\\|\\s*\\d+\\s+\\d+\\s*\\|\\s*(\\d+)\\s*\\|"),
				    probe_reading(probe, row, "\\|\\s*(\\d+)\\s*\\|$") };

	EACH(chip, chips)
		if (user.pid != UNKNOWN && chip->card == probe_number(probe, row, LEADING) &&
		    chip->place == probe_number(probe, row, NEXT_TO_LEADING))
			*PUSH(&probe->arena, &probe_load(probe, "ascend", chip->id)->users) = user;
}

void sample_ascend(struct probe *probe)
{
	struct texts rows = probe_lines(probe, probe_run(probe, "npu-smi info"));
	struct chips chips = read_chips(probe, rows);

	EACH(chip, chips) {
		struct load *load = probe_load(probe, "ascend", chip->id);

		load->temperature = probe_reading(probe, chip->first,
						  FIRST_ROW "\\w+\\s*\\|\\s*\\S+\\s+(\\d+)");
		load->busy_percent = probe_reading(probe, chip->second, SECOND_ROW "(\\d+)");
		load->memory_mb = probe_reading(probe, chip->second, "(\\d+)\\s*/\\s*\\d+\\s*\\|$");
	}
	EACH(row, rows)
		add_user(probe, chips, *row);
}
