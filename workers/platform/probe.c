#include "workers/platform/probe.h"

#include "common/base/capture.h"
#include "common/base/file.h"
#include "common/base/pattern.h"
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

const char *probe_run(struct probe *probe, const char *words)
{
	struct arena *arena = &probe->arena;
	struct texts argv = text_split(arena, words, " ");
	struct buf text = { 0 };
	struct error err;

	argv.items[0] = program_on_path(arena, argv.items[0], getenv("PATH"));
	if (!argv.items[0])
		return NULL;
	*PUSH(arena, &argv) = NULL;
	if (capture((struct spawn){ argv.items, tool_environment(arena), "/" }, TOOL_PATIENCE,
		    &text, &err) >= 0)
		return buf_keep(&text, arena);
	probe_warn(probe, "%s: %s", words, err.text);
	return NULL;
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
