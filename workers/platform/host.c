#include "workers/platform/host.h"

#include <gnu/libc-version.h>
#include <sched.h>
#include <sys/utsname.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "workers/supervisor/family.h"

static const char *release_value(struct arena *arena, struct texts lines, const char *prefix)
{
	EACH(line, lines) {
		const char *value = text_after(*line, prefix);
		struct texts words = text_split(arena, value ? value : "", "\"'");

		if (words.count)
			return words.items[0];
	}
	return NULL;
}

static const char *os_name(struct arena *arena)
{
	AUTO(buf_clear) struct buf text = { 0 };
	const char *id, *version;
	struct texts lines;
	struct error err;

	file_read(AT_FDCWD, "/etc/os-release", 64 * KIB, &text, &err);
	lines = text_split(arena, buf_text(&text), "\n");
	id = release_value(arena, lines, "ID=");
	version = release_value(arena, lines, "VERSION_ID=");
	return id && version ? arena_format(arena, "%s-%s", id, version) : id ? id : "linux";
}

static long usable_cpus(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set)
							    : sysconf(_SC_NPROCESSORS_ONLN);
}

void host_probe(struct arena *arena, struct pairs *facts)
{
	struct utsname kernel;

	uname(&kernel);
	pairs_set(arena, facts, "host", arena_text(arena, kernel.nodename));
	pairs_set(arena, facts, "arch", arena_text(arena, kernel.machine));
	pairs_set(arena, facts, "cpus", arena_format(arena, "%ld", usable_cpus()));
	pairs_set(arena, facts, "kernel", arena_text(arena, kernel.release));
	pairs_set(arena, facts, "os", os_name(arena));
	pairs_set(arena, facts, "glibc", gnu_get_libc_version());
	pairs_set(arena, facts, "containment", family_can_adopt() ? "subreaper" : "environment");
}

const char *host_boot_id(struct arena *arena)
{
	struct error err;
	const char *id = file_read_word(arena, "/proc/sys/kernel/random/boot_id", &err);

	return id ? id : "unknown";
}
