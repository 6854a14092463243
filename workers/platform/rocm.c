/* AMD GPUs, from the kernel's topology, and from ROCm's programs for what that lacks. */
#include "workers/platform/probe.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/base/text.h"
#include "workers/platform/rocm_tools.h"

#define NODES "/sys/class/kfd/kfd/topology/nodes"
#define PROCESSES "/sys/class/kfd/kfd/proc"

/* Old kernels give a chip's name, and no target. */
static const struct pair old_targets[] = {
	{ "fiji", "gfx803" },      { "polaris10", "gfx803" }, { "polaris11", "gfx803" },
	{ "polaris12", "gfx803" }, { "vega10", "gfx900" },    { "vega20", "gfx906" },
	{ "arcturus", "gfx908" },
};

static const char *render_node(struct probe *probe, const char *properties)
{
	return arena_format(&probe->arena, "/dev/dri/renderD%" PRId64,
			    probe_number(probe, properties, "^drm_render_minor (\\d+)"));
}

/* The runtime gives no number to a GPU whose render device it cannot open. */
static bool is_usable_gpu(struct probe *probe, const char *properties)
{
	const char *render = render_node(probe, properties);

	if (!probe_number(probe, properties, "^simd_count (\\d+)"))
		return false;
	if (*probe->sysroot || access(render, R_OK | W_OK) == 0)
		return true;
	probe_warn(probe, "an AMD GPU is left out: the agent's user cannot open %s", render);
	return false;
}

/* Those of GPUs, in numeric order, which is the runtime's. */
static struct ints find_nodes(struct probe *probe)
{
	struct texts names = probe_list(probe, NODES);
	struct ints nodes = { 0 };
	int64_t last = -1, number;

	EACH(name, names)
		last = text_to_int(*name, &number) && number < 4096 ? MAX(last, number) : last;
	for (int64_t node = 0; node <= last; node++)
		if (is_usable_gpu(probe, probe_read(probe, NODES "/%" PRId64 "/properties", node)))
			*PUSH(&probe->arena, &nodes) = node;
	return nodes;
}

static struct device read_node(struct probe *probe, int64_t node)
{
	const char *properties = probe_read(probe, NODES "/%" PRId64 "/properties", node);
	const char *name =
		probe_find(probe, probe_read(probe, NODES "/%" PRId64 "/name", node), "(\\S.*)");
	int64_t target = probe_number(probe, properties, "^gfx_target_version (\\d+)");
	int64_t place = probe_number(probe, properties, "^location_id (\\d+)");
	int64_t bytes = probe_number(
		probe, probe_read(probe, NODES "/%" PRId64 "/mem_banks/0/properties", node),
		"^size_in_bytes (\\d+)");
	struct device gpu = { "rocm", .model = name ? name : ROCM_UNNAMED, .healthy = true };

	gpu.memory_mb =
		(bytes ? bytes : probe_number(probe, properties, "^local_mem_size (\\d+)")) / MIB;
	gpu.node = render_node(probe, properties);
	/* A card's partitions differ in the lowest three bits. */
	if (place)
		gpu.bus = arena_format(&probe->arena, "%04" PRIx64 ":%02" PRIx64 ":%02" PRIx64 ".0",
				       probe_number(probe, properties, "^domain (\\d+)"),
				       place >> 8 & 0xff, place >> 3 & 0x1f);
	if (target)
		gpu.arch = arena_format(&probe->arena, "gfx%" PRId64 "%" PRIx64 "%" PRIx64,
					target / 10000, target / 100 % 100, target % 100);
	else if (name)
		gpu.arch = pairs_get(
			(struct pairs){ (struct pair *)old_targets, LENGTH(old_targets) }, name);
	return gpu;
}

/* The management tools list cards that the runtime cannot open, so they speak only where the kernel
 * is silent. */
static struct rocm_cards find_cards(struct probe *probe)
{
	struct rocm_cards runtime = ask_rocminfo(probe), cards = { 0 };
	struct ints nodes = find_nodes(probe);

	for (size_t i = 0; i < nodes.count; i++) {
		struct device gpu = read_node(probe, nodes.items[i]);

		if (runtime.count == nodes.count) {
			const struct device *seen = &runtime.items[i].device;

			gpu.model = seen->model;
			gpu.arch = gpu.arch ? gpu.arch : seen->arch;
			gpu.memory_mb = gpu.memory_mb ? gpu.memory_mb : seen->memory_mb;
		}
		PUSH(&probe->arena, &cards)->device = gpu;
	}
	if (cards.count || runtime.count || probe_list(probe, NODES).count)
		return cards.count ? cards : runtime;
	cards = ask_rocm_smi(probe);
	return cards.count ? cards : ask_amd_smi(probe);
}

void probe_rocm(struct probe *probe)
{
	struct rocm_cards cards = find_cards(probe);
	const char *version = probe_read(probe, "/opt/rocm/.info/version");

	probe_fact(
		probe, "rocm",
		probe_find(probe,
			   *version ? version : probe_read(probe, "/opt/rocm/.info/version-rocm"),
			   "(\\d+(?:\\.\\d+)+)"));
	EACH(card, cards) {
		card->device.id = card - cards.items;
		*PUSH(&probe->arena, &probe->devices) = card->device;
	}
}

/* False when the driver is too old to say. */
static bool read_load(struct probe *probe, const struct device *gpu, struct load *load)
{
	const char *folder = arena_format(&probe->arena, "/sys/bus/pci/devices/%s", gpu->bus);
	struct texts sensors = probe_list(probe, arena_format(&probe->arena, "%s/hwmon", folder));
	int64_t used =
		probe_reading(probe, probe_read(probe, "%s/mem_info_vram_used", folder), "^(\\d+)");

	load->busy_percent =
		probe_reading(probe, probe_read(probe, "%s/gpu_busy_percent", folder), "^(\\d+)");
	load->memory_mb = used == UNKNOWN ? UNKNOWN : used / MIB;
	EACH(sensor, sensors)
		load->temperature = probe_reading(
			probe, probe_read(probe, "%s/hwmon/%s/temp1_input", folder, *sensor),
			"^(\\d+)\\d{3}$");
	return load->busy_percent != UNKNOWN;
}

static void find_users(struct probe *probe)
{
	struct texts pids = probe_list(probe, PROCESSES);
	struct ints nodes = pids.count ? find_nodes(probe) : (struct ints){ 0 };

	EACH(node, nodes) {
		int64_t gpu = probe_number(
			probe, probe_read(probe, NODES "/%" PRId64 "/gpu_id", *node), "^(\\d+)");

		EACH(pid, pids) {
			int64_t bytes = probe_number(
				probe, probe_read(probe, PROCESSES "/%s/vram_%" PRId64, *pid, gpu),
				"^(\\d+)");

			if (bytes)
				*PUSH(&probe->arena,
				      &probe_load(probe, "rocm", node - nodes.items)->users) =
					(struct device_user){ probe_number(probe, *pid, "^(\\d+)"),
							      bytes / MIB };
		}
	}
}

/* Of the AMD GPUs, how many are on that bus; or, for NULL, how many there are. */
static size_t count_gpus(const struct probe *probe, const char *bus)
{
	size_t count = 0;

	EACH(device, probe->devices)
		count += text_equal(device->kind, "rocm") && (!bus || text_equal(device->bus, bus));
	return count;
}

/* A card's load says nothing of any one of its partitions. */
void sample_rocm(struct probe *probe)
{
	struct rocm_cards cards = { 0 };
	bool asked = false;

	EACH(gpu, probe->devices) {
		struct load *load = probe_load(probe, "rocm", gpu->id);

		if (!text_equal(gpu->kind, "rocm") ||
		    (gpu->bus && (count_gpus(probe, gpu->bus) > 1 || read_load(probe, gpu, load))))
			continue;
		cards = asked ? cards : ask_rocm_smi(probe);
		asked = true;
		EACH(card, cards)
			if (gpu->bus && card->device.bus ? text_equal(gpu->bus, card->device.bus)
							 : cards.count == count_gpus(probe, NULL) &&
								   card - cards.items == gpu->id) {
				*load = card->load;
				load->id = gpu->id;
			}
	}
	find_users(probe);
}
