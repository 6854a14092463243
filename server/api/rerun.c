/* What a person needs before submitting: an earlier run's submission, and the workers that fit. */
#include <inttypes.h>

#include "common/base/text.h"
#include "server/api/api.h"
#include "server/service/explain.h"
#include "server/service/people.h"
#include "server/service/retention.h"
#include "server/service/submit.h"

#define FITS_MAX 50

/* `*upload` is NULL when it had none. */
static int find_submission(struct request *req, struct run *run, struct submission *submission,
			   json_t **upload, struct error *err)
{
	*submission = (struct submission){ 0 };
	if (run_find(req->db, req->id, run, err) < 0 ||
	    submission_find(req->db, req->id, submission, err) < 0)
		return -1;
	*upload = json_object_get(submission->upload, "upload");
	return 0;
}

int api_run_submission(struct request *req, struct reply *reply, struct error *err)
{
	struct submission submission;
	struct bytes file;
	struct run run;
	json_t *upload;

	if (find_submission(req, &run, &submission, &upload, err) < 0)
		return -1;
	file = utf8_skip_bom(submission.job_file);
	return reply_json(req, reply, 200,
			  json_pack("{s:o, s:o, s:O?}", "job_file",
				    json_text(arena_bytes(db_arena(req->db), file.data, file.size)),
				    "params", json_from_pairs(submission.params), "upload_size",
				    json_object_get(upload, "size")));
}

int api_run_upload(struct request *req, struct reply *reply, struct error *err)
{
	struct submission submission;
	struct run run;
	json_t *upload;

	if (req->state)
		return reply_blob_more(req, reply, err);
	if (find_submission(req, &run, &submission, &upload, err) < 0 ||
	    run_check_owner(&run, req->actor, "download the files of", err) < 0 ||
	    artifacts_check_kept(req->db, run.id, err) < 0)
		return -1;
	if (!upload)
		return fail(err, ERR_NOT_FOUND, "no files were sent with run %" PRId64, run.id);
	reply_header(req, reply, "Content-Disposition",
		     arena_format(&req->arena, "attachment; filename=\"run-%" PRId64 ".tar.gz\"",
				  run.id));
	return reply_blob_begin(req, reply, json_get_text(upload, "sha256"),
				json_get_int(upload, "size"), err);
}

static json_t *fit_view(struct explainer *explainer, int64_t user, const struct job_spec *job,
			struct error *err)
{
	struct pairs reasons = { 0 };
	json_t *workers;

	if (demand_explain_each(explainer, user, &job->demand, &reasons, err) < 0)
		return NULL;
	workers = json_array();
	EACH(worker, explainer->workers)
		json_array_append_new(
			workers,
			json_pack("{s:o, s:b, s:o}", "name", json_text(worker->name), "fits",
				  !demand_misfit(db_arena(explainer->db), &job->demand,
						 worker->facts, worker->devices),
				  "reason", json_text(pairs_get(reasons, worker->name))));
	return json_pack("{s:o, s:o, s:o}", "name", json_text(job->plan.name), "matrix",
			 json_from_pairs(job->matrix), "workers", workers);
}

int api_fit(struct request *req, struct reply *reply, struct error *err)
{
	struct arena *arena = db_arena(req->db);
	struct submit submit = { .actor = req->actor,
				 .job_file = req->body,
				 .params = query_params(req),
				 .recipe = pairs_get(req->query, "recipe") };
	struct explainer explainer = { req->db };
	json_t *jobs = json_keep(arena, json_array());
	struct texts seen = { 0 };
	struct run_spec spec;
	struct run run;

	if (run_preview(req->db, &submit, &spec, &run, err) < 0)
		return -1;
	for (size_t i = 0; i < spec.jobs.count && seen.count < FITS_MAX; i++) {
		AUTO(arena_clear) struct arena scratch = { 0 };
		const struct job_spec *job = &spec.jobs.items[i];
		const char *key =
			arena_format(&scratch, "%s %s", job->plan.name,
				     fields_print(&scratch, demand_fields, &job->demand).data);

		if (texts_contain(seen, key))
			continue;
		*PUSH(arena, &seen) = arena_text(arena, key);
		if (json_array_append_new(jobs, fit_view(&explainer, run.user_id, job, err)) < 0)
			return -1;
	}
	return reply_json(req, reply, 200,
			  json_pack("{s:o, s:I, s:o, s:O}", "name", json_text(spec.name), "count",
				    (json_int_t)spec.total, "params", json_from_pairs(spec.params),
				    "jobs", jobs));
}
