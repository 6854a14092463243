#include "server/service/submit.h"

#include <inttypes.h>

#include "common/base/digest.h"
#include "common/base/text.h"
#include "server/config.h"
#include "server/store/job.h"
#include "server/store/queue.h"

struct pending {
	struct run_spec spec;
	struct submission submission;
};

int run_preview(struct db *db, const struct submit *submit, struct run_spec *spec,
		struct error *err)
{
	*spec = (struct run_spec){ 0 };
	return jobfile_decode(db_arena(db), submit->job_file, submit->params, &config.jobfile, spec,
			      err);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct pair *)a)->name, ((const struct pair *)b)->name);
}

/* The order of the params does not count. It is stored, so its form is fixed. */
static const char *fingerprint(struct arena *arena, const struct submit *submit)
{
	AUTO(buf_clear) struct buf all = { 0 };
	struct pairs params = { 0 };

	EACH(param, submit->params)
		*PUSH(arena, &params) = *param;
	if (params.count)
		qsort(params.items, params.count, sizeof(struct pair), compare_names);
	buf_add_text(&all, sha256_hex(arena, submit->job_file));
	EACH(param, params)
		buf_format(&all, "%cparam.%s=%s", '\0', param->name, param->value);
	return sha256_hex(arena, buf_bytes(&all));
}

/* Returns 1 when the key has made a run already. */
static int find_earlier(struct db *db, struct submission *submission, struct error *err)
{
	struct submission earlier = { 0 };
	int found = submission->key ? submission_by_key(db, submission->user, submission->key,
							&earlier, err)
				    : 0;

	if (found <= 0)
		return found;
	if (!text_equal(earlier.fingerprint, submission->fingerprint))
		return fail(err, ERR_CONFLICT,
			    "this Idempotency-Key made run %" PRId64
			    ", from another job file or other params",
			    earlier.run);
	submission->run = earlier.run;
	return 1;
}

static int store(struct db *db, void *context, struct error *err)
{
	struct pending *pending = context;
	struct submission *submission = &pending->submission;

	if (run_insert(db, &pending->spec, submission, err) < 0)
		return -1;
	EACH(job, pending->spec.jobs) {
		int64_t lane;

		job->plan.known_failures = config.known_failures;
		if (lane_ensure(db, submission->user, &job->demand, &lane, err) < 0 ||
		    job_insert(db, submission->run, lane, job, err) < 0)
			return -1;
	}
	db_announce(db, TOPIC_QUEUE, 0);
	db_announce(db, TOPIC_RUN, submission->run);
	return 0;
}

int run_submit(struct db *db, const struct submit *submit, int64_t *run, struct error *err)
{
	struct pending pending = {
		.submission = { .user = submit->actor->user,
				.job_file = submit->job_file,
				.key = submit->key,
				.fingerprint =
					submit->key ? fingerprint(db_arena(db), submit) : NULL },
	};
	int repeated = find_earlier(db, &pending.submission, err);

	if (!repeated && run_preview(db, submit, &pending.spec, err) < 0)
		return -1;
	/* Of two that race with one key, the loser finds the winner's run. */
	if (!repeated && db_transaction(db, store, &pending, err) < 0) {
		if (err->code != ERR_CONFLICT)
			return -1;
		repeated = find_earlier(db, &pending.submission, err);
		if (!repeated)
			return -1;
	}
	*run = pending.submission.run;
	return repeated < 0 ? -1 : !repeated;
}
