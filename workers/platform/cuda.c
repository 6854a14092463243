/* NVIDIA GPUs, from nvidia-smi, and the CUDA and cuDNN that are installed. */
#include "workers/platform/probe.h"

#include <inttypes.h>

#include "common/base/text.h"

#define QUERY                                       \
	"nvidia-smi --format=csv,noheader,nounits " \
	"--query-gpu=index,name,memory.total,driver_version,pci.bus_id"

enum column {
	INDEX,
	NAME,
	MEMORY,
	DRIVER,
	BUS,
	MIG,
	CAPABILITY,
};

/* One field that a driver does not know fails the whole call, so older ones are asked for less. */
static const char *const queries[] = { QUERY ",mig.mode.current,compute_cap",
				       QUERY ",mig.mode.current", QUERY };

/* For drivers that do not give the compute capability. */
static const struct pair architectures[] = {
	{ "(V100|TITAN V\\b)", "sm_70" },
	{ "(P100)", "sm_60" },
	{ "(\\bK80)", "sm_37" },
	{ "(\\bK[24]0[a-z]?\\b)", "sm_35" },
	{ "(\\bP40?\\b|GTX 10\\d0|TITAN Xp)", "sm_61" },
	{ "(\\bT4\\b|RTX 20\\d0|GTX 16\\d0|Quadro RTX|TITAN RTX)", "sm_75" },
	{ "(\\bA[18]00\\b|\\bA30\\b)", "sm_80" },
	{ "(\\bA[14]0G?\\b|RTX 30\\d0|RTX A\\d000)", "sm_86" },
};

static const char *architecture(struct probe *probe, const char *name, const char *capability)
{
	const char *major = probe_find(probe, capability, "^(\\d+)\\.\\d$");

	if (major)
		return arena_format(&probe->arena, "sm_%s%s", major, strchr(capability, '.') + 1);
	for (size_t i = 0; i < LENGTH(architectures); i++)
		if (probe_find(probe, name, architectures[i].name))
			return architectures[i].value;
	return NULL;
}

static void add_device(struct probe *probe, struct texts columns)
{
	struct device device = { "cuda" };

	if (columns.count <= BUS || !text_to_int(columns.items[INDEX], &device.id) || device.id < 0)
		return;
	device.model = columns.items[NAME];
	device.arch = architecture(probe, device.model,
				   columns.count > CAPABILITY ? columns.items[CAPABILITY] : NULL);
	device.memory_mb = probe_number(probe, columns.items[MEMORY], "^(\\d+)");
	device.note = probe_find(probe, text_join(&probe->arena, columns, ","),
				 "(GPU is lost|GPU requires reset|Unknown Error|ERR!)");
	if (columns.count > MIG && text_equal(columns.items[MIG], "Enabled"))
		device.note = "it is split by MIG, and cannot be used whole";
	device.numa = probe_numa(probe, columns.items[BUS]);
	device.healthy = !device.note;
	*PUSH(&probe->arena, &probe->devices) = device;
	probe_fact(probe, "nvidia_driver", probe_find(probe, columns.items[DRIVER], "^([\\d.]+)$"));
}

static void find_devices(struct probe *probe)
{
	size_t before = probe->devices.count;
	const char *said = "";

	for (size_t i = 0; i < LENGTH(queries) && probe->devices.count == before; i++) {
		struct texts lines;

		said = probe_run(probe, queries[i]);
		if (!said)
			return;
		lines = text_split(&probe->arena, said, "\n");
		EACH(line, lines)
			add_device(probe, text_split(&probe->arena, *line, ","));
	}
	if (probe->devices.count == before)
		probe_warn(probe, "nvidia-smi lists no GPU: %.*s",
			   (int)MIN(strcspn(said, "\n"), 200), said);
}

static void find_cudnn(struct probe *probe)
{
	static const char *const headers[] = { "/usr/local/cuda/include/cudnn_version.h",
					       "/usr/local/cuda/include/cudnn.h",
					       "/usr/include/cudnn_version.h",
					       "/usr/include/cudnn.h" };

	for (size_t i = 0; i < LENGTH(headers) && !pairs_get(probe->facts, "cudnn"); i++) {
		const char *text = probe_read(probe, "%s", headers[i]);
		int64_t major = probe_number(probe, text, "^#define CUDNN_MAJOR\\s+(\\d+)");

		if (major)
			probe_fact(
				probe, "cudnn",
				arena_format(
					&probe->arena, "%" PRId64 ".%" PRId64 ".%" PRId64, major,
					probe_number(probe, text, "^#define CUDNN_MINOR\\s+(\\d+)"),
					probe_number(probe, text,
						     "^#define CUDNN_PATCHLEVEL\\s+(\\d+)")));
	}
}

void probe_cuda(struct probe *probe)
{
	const char *version = probe_find(probe, probe_read(probe, "/usr/local/cuda/version.json"),
					 "\"cuda\"\\s*:[^}]*\"version\"\\s*:\\s*\"([\\d.]+)");

	if (!version)
		version = probe_find(probe, probe_read(probe, "/usr/local/cuda/version.txt"),
				     "CUDA Version ([\\d.]+)");
	if (!version)
		version = probe_find(probe, probe_run(probe, "nvcc --version"),
				     "release [\\d.]+, V([\\d.]+)");
	probe_fact(probe, "cuda", version);
	find_cudnn(probe);
	find_devices(probe);
}
