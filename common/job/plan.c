#include "common/job/plan.h"

static const struct field log_plan_fields[] = {
	FIELD_TEXT(struct log_plan, path, .required = true),
	FIELD_INT(struct log_plan, count),
	FIELD_END,
};

const struct field step_plan_fields[] = {
	FIELD_TEXT(struct step_plan, name, .required = true),
	FIELD_TEXT(struct step_plan, run),
	FIELD_TEXT(struct step_plan, dir),
	FIELD_TEXT(struct step_plan, setup),
	FIELD_TEXTS(struct step_plan, shell),
	FIELD_PAIRS(struct step_plan, env),
	FIELD_INT(struct step_plan, timeout_ms),
	FIELD_BOOL(struct step_plan, stop_background),
	FIELD_INT(struct step_plan, ranks),
	FIELD_LIST(struct step_plan, logs, log_plan_fields),
	FIELD_TEXTS(struct step_plan, makes),
	FIELD_TEXTS(struct step_plan, clean),
	FIELD_OBJECT(struct step_plan, rules, rules_fields),
	FIELD_TEXTS(struct step_plan, publish),
	FIELD_BOOL(struct step_plan, reuse),
	FIELD_BOOL(struct step_plan, limits_params),
	FIELD_TEXTS(struct step_plan, params),
	FIELD_END,
};

static const struct field edit_plan_fields[] = {
	FIELD_TEXT(struct edit_plan, file, .required = true),
	FIELD_TEXT(struct edit_plan, replace, .required = true),
	FIELD_TEXT(struct edit_plan, with, .required = true),
	FIELD_END,
};

const struct field source_plan_fields[] = {
	FIELD_TEXT(struct source_plan, name, .required = true),
	FIELD_TEXT(struct source_plan, git, .required = true),
	FIELD_TEXT(struct source_plan, ref),
	FIELD_TEXT(struct source_plan, secret),
	FIELD_BOOL(struct source_plan, skip_submodules),
	FIELD_TEXTS(struct source_plan, patches),
	FIELD_LIST(struct source_plan, edits, edit_plan_fields),
	FIELD_TEXTS(struct source_plan, remove),
	FIELD_END,
};

const struct field input_fields[] = {
	FIELD_TEXT(struct input, name, .required = true),
	FIELD_INT(struct input, run, .required = true),
	FIELD_TEXT(struct input, job),
	FIELD_END,
};

const struct field job_plan_fields[] = {
	FIELD_TEXT(struct job_plan, name, .required = true),
	FIELD_TEXTS(struct job_plan, needs),
	FIELD_TEXTS(struct job_plan, secrets),
	FIELD_TEXTS(struct job_plan, datasets),
	FIELD_INT(struct job_plan, device_count),
	FIELD_BOOL(struct job_plan, mask_devices),
	FIELD_LIST(struct job_plan, sources, source_plan_fields),
	FIELD_PAIRS(struct job_plan, params),
	FIELD_PAIRS(struct job_plan, env),
	FIELD_PAIRS(struct job_plan, files),
	FIELD_TEXT(struct job_plan, setup),
	FIELD_INT(struct job_plan, timeout_ms, .required = true),
	FIELD_LIST(struct job_plan, steps, step_plan_fields, .required = true),
	FIELD_LIST(struct job_plan, known_failures, known_failure_fields),
	FIELD_END,
};

const char *late_expand(struct arena *arena, const char *text, struct pairs variables)
{
	struct buf out = { 0 };

	for (const char *at = text; *at; at++) {
		const char *end = at[0] == '$' && at[1] == '{' ? strchr(at, '}') : NULL;

		if (end) {
			const char *name = arena_bytes(arena, at + 2, (size_t)(end - at - 2));
			const char *value = pairs_get(variables, name);

			buf_add_text(&out, value ? value : "");
			at = end;
		} else {
			buf_add_char(&out, *at);
			at += at[0] == '$' && at[1] == '$';
		}
	}
	return buf_keep(&out, arena);
}

const char *matrix_folder(struct arena *arena, struct pairs matrix)
{
	struct buf name = { 0 };

	EACH(pair, matrix) {
		buf_format(&name, "%s%s=", name.size ? "," : "", pair->name);
		for (const char *at = pair->value; *at; at++)
			buf_add(&name, *at == '/' ? "%2F" : at, *at == '/' ? 3 : 1);
	}
	return buf_keep(&name, arena);
}

struct pairs step_params(struct arena *arena, const struct job_plan *plan,
			 const struct step_plan *step)
{
	struct pairs seen = { 0 };

	EACH(param, plan->params)
		if (!step->limits_params || texts_contain(step->params, param->name))
			*PUSH(arena, &seen) = *param;
	return seen;
}
