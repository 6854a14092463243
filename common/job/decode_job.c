/* The keys of a job. */
#include "common/job/decode.h"

#include "common/base/text.h"
#include "common/base/units.h"

#define DEFAULT_TIMEOUT (24 * HOUR)
#define RETRIES_MAX 100

static int decode_requirement(struct decoder *decoder, const struct entry *entry,
			      struct requirement *requirement, struct error *err)
{
	requirement->fact = entry->key;
	if (decode_texts(decoder, entry->value, &requirement->any, err) < 0)
		return -1;
	if (!requirement->any.count)
		return fail(err, ERR_INVALID,
			    "expected a value, a glob, a range, or a list of them");
	EACH(wanted, requirement->any)
		if (requirement_check_syntax(*wanted, err) < 0)
			return -1;
	return 0;
}

static int decode_requires(struct decoder *decoder, const struct node *node, void *out,
			   struct error *err)
{
	struct demand *demand = out;

	if (expect_map(node, err) < 0)
		return -1;
	EACH(entry, node->entries) {
		if (!text_is_name(entry->key))
			return fail_at(err, entry->line,
				       "'%.60s' cannot name a fact: " TEXT_NAME_RULE, entry->key);
		if (decode_requirement(decoder, entry, PUSH(decoder->arena, &demand->requirements),
				       err) < 0)
			return fail_at(err, entry->line, "%s: %s", entry->key, err->text);
	}
	return 0;
}

static bool is_within(const char *path, const char *folder)
{
	const char *rest = text_after(path, folder);

	return rest && (!*rest || *rest == '/');
}

static int decode_files(struct decoder *decoder, const struct node *node, void *out,
			struct error *err)
{
	struct pairs *files = out;

	if (expect_map(node, err) < 0)
		return -1;
	EACH(entry, node->entries) {
		struct pair file;

		if (decode_path(decoder, key_node(decoder, entry), &file.name, err) < 0)
			return -1;
		if (text_equal(file.name, ".") || text_ends_with(entry->key, "/"))
			return fail_at(err, entry->line, "'%.60s' is a folder, not a file",
				       entry->key);
		if (decode_literal(decoder, entry->value, &file.value, err) < 0)
			return fail_within(err, "%s", file.name);
		EACH(other, *files)
			if (is_within(file.name, other->name) || is_within(other->name, file.name))
				return fail_at(err, entry->line,
					       "'%s' and '%s' cannot both be files", other->name,
					       file.name);
		*PUSH(decoder->arena, files) = file;
	}
	return 0;
}

static int decode_retries(struct decoder *decoder, const struct node *node, void *out,
			  struct error *err)
{
	if (decode_count(decoder, node, out, err) < 0)
		return -1;
	return *(int64_t *)out > RETRIES_MAX
		       ? fail(err, ERR_INVALID, "the limit is %d", RETRIES_MAX)
		       : 0;
}

static const struct key job_keys[] = {
	KEY("steps", decode_steps, struct job_spec, plan),
	KEY("requires", decode_requires, struct job_spec, demand),
	KEY("env", decode_env, struct job_spec, plan.env),
	KEY("files", decode_files, struct job_spec, plan.files),
	KEY("setup", decode_script, struct job_spec, plan.setup),
	KEY("timeout", decode_duration, struct job_spec, plan.timeout_ms),
	KEY("retries", decode_retries, struct job_spec, retries),
	KEY("overlap", decode_bool, struct job_spec, overlap),
	{ .name = "when" },
	{ 0 },
};

int decode_job(struct decoder *decoder, const char *name, const struct node *map,
	       const struct key *more, struct run_spec *run, struct error *err)
{
	struct job_spec job = {
		.name = name,
		.retries = 1,
		.plan = { .params = decoder->variables, .timeout_ms = DEFAULT_TIMEOUT },
	};

	decoder->dropped = false;
	if (decode_when(decoder, map, err) < 0 ||
	    decode_keys(decoder, map, "a job", job_keys, more, &job, err) < 0)
		return -1;
	if (!node_get(map, "steps"))
		return fail_at(err, map->line, "a job needs 'steps'");
	if (!decoder->dropped)
		*PUSH(decoder->arena, &run->jobs) = job;
	return 0;
}
