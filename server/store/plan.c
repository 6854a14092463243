#include "server/store/plan.h"

#include "common/base/json.h"
#include "sql/plan.h"

static const struct field blocked_columns[] = {
	FIELD_INT(struct blocked_plan, id),
	FIELD_TEXTS(struct blocked_plan, needs),
	FIELD_BOOL(struct blocked_plan, fetching),
	FIELD_ENUM(struct blocked_plan, verdict, verdict_names),
	FIELD_TEXT(struct blocked_plan, reason),
	FIELD_END,
};

static const struct field cell_columns[] = {
	FIELD_TEXT(struct cell, name),
	FIELD_PAIRS(struct cell, matrix),
	FIELD_BOOL(struct cell, control),
	FIELD_INT(struct cell, repeats),
	FIELD_INT(struct cell, unfinished),
	FIELD_INT(struct cell, passed),
	FIELD_INT(struct cell, failed),
	FIELD_INT(struct cell, shown),
	FIELD_END,
};

static const struct field wants_columns[] = {
	FIELD_INT(struct plan_wants, id),
	FIELD_INT(struct plan_wants, user),
	FIELD_TEXTS(struct plan_wants, needs),
	FIELD_TEXTS(struct plan_wants, secrets),
	FIELD_LIST(struct plan_wants, inputs, input_fields),
	FIELD_JSON(struct plan_wants, upload),
	FIELD_END,
};

int plan_insert(struct db *db, int64_t run, int64_t lane, const struct job_spec *spec, bool blocked,
		int64_t *id, struct error *err)
{
	json_auto_t *plan = fields_encode_sparse(job_plan_fields, &spec->plan);
	json_auto_t *wants =
		fields_encode_sparse(wants_columns, &(struct plan_wants){ .inputs = spec->inputs });
	json_auto_t *matrix = json_from_pairs(spec->matrix);
	json_auto_t *step_names = json_array();

	EACH(step, spec->plan.steps)
		json_array_append_new(step_names, json_text(step->name));
	return db_int(db, &sql_plan_insert,
		      ARGS(INT(run), INT(lane), TEXT(spec->plan.name), JSON(matrix),
			   INT(spec->repeats), BOOL(spec->control),
			   JSON(json_object_get(plan, "needs")),
			   JSON(json_object_get(wants, "inputs")), TEXT(spec->demand.workspace),
			   INT(spec->retries), BOOL(spec->overlap), JSON(step_names), JSON(plan),
			   BOOL(blocked)),
		      id, err);
}

int plans_blocked(struct db *db, int64_t run, struct blocked_plans *plans, struct error *err)
{
	return db_rows(db, &sql_plans_blocked, ARGS(INT(run)), blocked_columns, plans, err);
}

int plans_unblock(struct db *db, int64_t run, struct ints plans, struct ints *jobs,
		  struct error *err)
{
	return db_ints(db, &sql_plans_unblock, ARGS(INT(run), INTS(plans)), jobs, err);
}

int jobs_enqueue(struct db *db, struct ints jobs, struct error *err)
{
	return db_run(db, &sql_jobs_enqueue, ARGS(INTS(jobs)), err);
}

int name_is_unfinished(struct db *db, int64_t run, int64_t job, struct error *err)
{
	return db_run(db, &sql_name_is_unfinished, ARGS(INT(run), INT(job)), err);
}

int cells_list(struct db *db, int64_t run, struct cells *cells, struct error *err)
{
	return db_rows(db, &sql_cells_list, ARGS(INT(run)), cell_columns, cells, err);
}

int plan_wants(struct db *db, int64_t job, struct plan_wants *wants, struct error *err)
{
	*wants = (struct plan_wants){ 0 };
	return db_row(db, &sql_plan_wants, ARGS(INT(job)), wants_columns, wants, err);
}
