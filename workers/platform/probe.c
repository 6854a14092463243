#include "workers/platform/probe.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/pattern.h"
#include "common/base/spawn.h"
#include "common/base/text.h"
#include "common/base/units.h"

#define TEXT_SIZE_MAX (4 * MIB)
#define TOOL_PATIENCE (10 * SECOND)

const struct field probe_fields[] = {
	FIELD_PAIRS(struct probe, facts),
	FIELD_LIST(struct probe, devices, device_fields),
	FIELD_END,
};

void probe_host(struct probe *probe)
{
	static void (*const parts[])(struct probe *) = { probe_system, probe_cpu,  probe_toolchains,
							 probe_cuda,   probe_rocm, probe_ascend };

	for (size_t i = 0; i < LENGTH(parts); i++)
		parts[i](probe);
}

void probe_clear(struct probe *probe)
{
	arena_clear(&probe->arena);
}

void probe_fact(struct probe *probe, const char *name, const char *value)
{
	if (value && *value)
		pairs_set(&probe->arena, &probe->facts, name, arena_text(&probe->arena, value));
}

void probe_warn(struct probe *probe, const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_vformat(&text, format, args);
	va_end(args);
	*PUSH(&probe->arena, &probe->warnings) = buf_keep(&text, &probe->arena);
}

const char *probe_read(struct probe *probe, const char *format, ...)
{
	AUTO(buf_clear) struct buf path = { 0 };
	struct buf text = { 0 };
	struct error err;
	va_list args;

	buf_add_text(&path, probe->sysroot);
	va_start(args, format);
	buf_vformat(&path, format, args);
	va_end(args);
	file_read(AT_FDCWD, path.data, TEXT_SIZE_MAX, &text, &err);
	return buf_keep(&text, &probe->arena);
}

/* These would hide devices, or disguise them. */
static const char *const *tool_environment(struct arena *arena)
{
	static const char *const hidden[] = { "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
					      "ROCR_VISIBLE_DEVICES", "ASCEND_RT_VISIBLE_DEVICES",
					      "HSA_OVERRIDE_GFX_VERSION" };
	struct pairs variables = environment_copy(arena);

	for (size_t i = 0; i < LENGTH(hidden); i++)
		pairs_set(arena, &variables, hidden[i], NULL);
	pairs_set(arena, &variables, "LC_ALL", "C");
	return environment_block(arena, variables);
}

/* False if it does not end in time, or prints without end. */
static bool collect(int fd, struct buf *text)
{
	int64_t deadline = clock_ms() + TOOL_PATIENCE;
	char bytes[16 * KIB];

	while (text->size < TEXT_SIZE_MAX && clock_ms() < deadline &&
	       poll(&(struct pollfd){ fd, POLLIN }, 1, poll_timeout(deadline)) > 0) {
		ssize_t size = read(fd, bytes, sizeof(bytes));

		if (size <= 0)
			return true;
		utf8_add_repaired(text, bytes, (size_t)size);
	}
	return false;
}

/* One that is stuck in a driver outlives KILL, and is left behind. */
static void dismiss(pid_t pid)
{
	kill(-pid, SIGKILL);
	for (int tries = 0; tries < 1000 && waitpid(pid, NULL, WNOHANG) == 0; tries++)
		sleep_ms(1);
}

const char *probe_run(struct probe *probe, const char *words)
{
	struct arena *arena = &probe->arena;
	struct texts argv = text_split(arena, words, " ");
	AUTO(buf_clear) struct buf text = { 0 };
	struct error err;
	bool ended;
	int ends[2];
	pid_t pid;

	argv.items[0] = program_on_path(arena, argv.items[0], getenv("PATH"));
	if (!argv.items[0] || pipe2(ends, O_CLOEXEC) < 0)
		return NULL;
	*PUSH(arena, &argv) = NULL;
	pid = spawn(&(struct spawn){ argv.items, tool_environment(arena), "/", ends[1],
				     .new_session = true },
		    &err);
	close(ends[1]);
	ended = pid > 0 && collect(ends[0], &text);
	close(ends[0]);
	if (pid > 0)
		dismiss(pid);
	if (!ended)
		probe_warn(probe, "%s: %s", words, pid < 0 ? err.text : "it did not finish");
	return ended ? buf_keep(&text, arena) : NULL;
}

const char *probe_find(struct probe *probe, const char *text, const char *pattern)
{
	AUTO(arena_clear) struct arena scratch = { 0 };
	struct error err;
	struct pattern *compiled =
		text && *text ? pattern_compile(&scratch, arena_format(&scratch, "(?m)%s", pattern),
						PATTERN_SEARCH, &err)
			      : NULL;
	struct span span;

	if (!compiled || pattern_match(compiled, text_bytes(text)) != PATTERN_MATCHED ||
	    !pattern_group(compiled, 1, &span))
		return NULL;
	return text_trim(arena_bytes(&probe->arena, text + span.start, span.end - span.start));
}

int64_t probe_number(struct probe *probe, const char *text, const char *pattern)
{
	const char *found = probe_find(probe, text, pattern);
	int64_t number;

	return found && text_to_int(found, &number) ? number : 0;
}

int64_t probe_numa(struct probe *probe, const char *bus_id)
{
	char *name =
		arena_text(&probe->arena,
			   probe_find(probe, bus_id,
				      "([[:xdigit:]]{4}:[[:xdigit:]]{2}:[[:xdigit:]]{2}\\.\\d)"));

	for (char *at = name; at && *at; at++)
		*at = (char)(*at | (is_letter(*at) ? 0x20 : 0));
	return name ? probe_number(probe,
				   probe_read(probe, "/sys/bus/pci/devices/%s/numa_node", name),
				   "^(\\d+)")
		    : 0;
}
