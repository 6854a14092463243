/* AMD GPUs, from the kernel's topology, and from rocminfo for what that lacks. */
#include "workers/platform/probe.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/text.h"

#define NODES "/sys/class/kfd/kfd/topology/nodes"

/* Old kernels give a chip's name, and no target. */
static const struct pair old_targets[] = {
	{ "fiji", "gfx803" },      { "polaris10", "gfx803" }, { "polaris11", "gfx803" },
	{ "polaris12", "gfx803" }, { "vega10", "gfx900" },    { "vega20", "gfx906" },
	{ "arcturus", "gfx908" },
};

static struct devices ask_rocminfo(struct probe *probe)
{
	const char *said = probe_run(probe, "rocminfo");
	struct devices gpus = { 0 };

	for (const char *at = said ? strstr(said, "\nAgent ") : NULL, *next; at; at = next) {
		const char *agent, *model, *arch;

		next = strstr(at + 1, "\nAgent ");
		agent = arena_bytes(&probe->arena, at, next ? (size_t)(next - at) : strlen(at));
		arch = probe_find(probe, agent, "^\\s*Name:\\s*(gfx\\w+)");
		model = probe_find(probe, agent, "Marketing Name:[ \\t]*(\\S.*)");
		if (arch && probe_find(probe, agent, "Device Type:\\s*(GPU)")) {
			struct device gpu = { "rocm",
					      (int64_t)gpus.count,
					      model ? model : arch,
					      arch,
					      probe_number(
						      probe, agent,
						      "Segment:\\s*GLOBAL.*\\s*Size:\\s*(\\d+)") /
						      1024,
					      true };

			*PUSH(&probe->arena, &gpus) = gpu;
		}
	}
	if (said && !gpus.count)
		probe_warn(probe, "rocminfo lists no GPU");
	return gpus;
}

/* The runtime gives no number to a GPU whose render device it cannot open. */
static bool is_usable_gpu(struct probe *probe, const char *properties)
{
	const char *render =
		arena_format(&probe->arena, "/dev/dri/renderD%" PRId64,
			     probe_number(probe, properties, "^drm_render_minor (\\d+)"));

	if (!probe_number(probe, properties, "^simd_count (\\d+)"))
		return false;
	if (*probe->sysroot || access(render, R_OK | W_OK) == 0)
		return true;
	probe_warn(probe, "an AMD GPU is left out: the agent's user cannot open %s", render);
	return false;
}

static struct device read_node(struct probe *probe, size_t node, const char *properties)
{
	int64_t target = probe_number(probe, properties, "^gfx_target_version (\\d+)");
	int64_t bytes =
		probe_number(probe, probe_read(probe, NODES "/%zu/mem_banks/0/properties", node),
			     "^size_in_bytes (\\d+)");
	const char *name = probe_find(probe, probe_read(probe, NODES "/%zu/name", node), "(\\S.*)");
	struct device gpu = { "rocm", .model = name ? name : "AMD GPU", .healthy = true };

	gpu.memory_mb =
		(bytes ? bytes : probe_number(probe, properties, "^local_mem_size (\\d+)")) / MIB;
	gpu.numa = probe_number(
		probe,
		probe_read(probe, "/sys/class/drm/renderD%" PRId64 "/device/numa_node",
			   probe_number(probe, properties, "^drm_render_minor (\\d+)")),
		"^(\\d+)");
	if (target)
		gpu.arch = arena_format(&probe->arena, "gfx%" PRId64 "%" PRIx64 "%" PRIx64,
					target / 10000, target / 100 % 100, target % 100);
	else if (name)
		gpu.arch = pairs_get(
			(struct pairs){ (struct pair *)old_targets, LENGTH(old_targets) }, name);
	return gpu;
}

/* In numeric order, which is the runtime's. */
static struct devices read_topology(struct probe *probe)
{
	struct devices gpus = { 0 };
	struct texts names = { 0 };
	struct error err;
	int64_t last = -1, number;

	dir_list(&probe->arena, AT_FDCWD, arena_format(&probe->arena, "%s" NODES, probe->sysroot),
		 &names, &err);
	EACH(name, names)
		last = text_to_int(*name, &number) && number < 4096 ? MAX(last, number) : last;
	for (size_t node = 0; (int64_t)node <= last; node++) {
		const char *properties = probe_read(probe, NODES "/%zu/properties", node);

		if (is_usable_gpu(probe, properties))
			*PUSH(&probe->arena, &gpus) = read_node(probe, node, properties);
	}
	return gpus;
}

void probe_rocm(struct probe *probe)
{
	struct devices kernel = read_topology(probe), runtime = ask_rocminfo(probe),
		       gpus = kernel.count ? kernel : runtime;
	const char *version = probe_read(probe, "/opt/rocm/.info/version");

	probe_fact(
		probe, "rocm",
		probe_find(probe,
			   *version ? version : probe_read(probe, "/opt/rocm/.info/version-rocm"),
			   "(\\d+(?:\\.\\d+)+)"));
	for (size_t i = 0; i < gpus.count; i++) {
		struct device gpu = gpus.items[i];

		gpu.id = (int64_t)i;
		if (runtime.count == gpus.count) {
			gpu.model = runtime.items[i].model;
			gpu.arch = gpu.arch ? gpu.arch : runtime.items[i].arch;
			gpu.memory_mb = gpu.memory_mb ? gpu.memory_mb : runtime.items[i].memory_mb;
		}
		*PUSH(&probe->arena, &probe->devices) = gpu;
	}
}
