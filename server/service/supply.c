#include "server/service/supply.h"

#include <inttypes.h>

#include "common/base/digest.h"
#include "common/base/text.h"
#include "common/base/tree.h"
#include "common/base/units.h"
#include "server/config.h"
#include "server/service/retention.h"
#include "server/service/secrets.h"
#include "server/service/space.h"
#include "server/service/storage.h"
#include "server/store/artifact.h"
#include "server/store/blob.h"
#include "server/store/plan.h"
#include "server/store/source.h"
#include "server/store/storage.h"

#define INPUTS_MAX 100000

int attempt_of_worker(struct db *db, int64_t worker, int64_t id, struct attempt *attempt,
		      struct error *err)
{
	*attempt = (struct attempt){ 0 };
	if (attempt_find(db, id, attempt, err) < 0)
		return -1;
	if (attempt->worker_id != worker ||
	    (attempt->state != ATTEMPT_RUNNING && attempt->state != ATTEMPT_ABANDONED))
		return fail(err, ERR_GONE, "this worker runs no attempt %" PRId64, id);
	return 0;
}

static int add_input(struct db *db, const struct input *input, struct supplies *supplies,
		     struct error *err)
{
	struct arena *arena = db_arena(db);
	struct artifacts artifacts = { 0 };

	if (artifacts_of_name(db, input->run, input->job, INPUTS_MAX + 1, &artifacts, err) < 0 ||
	    artifacts_check_kept(db, input->run, err) < 0)
		return -1;
	if (supplies->inputs.count + artifacts.count > INPUTS_MAX)
		return fail(err, ERR_INVALID, "the job's inputs pass the limit of %d files",
			    INPUTS_MAX);
	EACH(artifact, artifacts) {
		struct buf path = { 0 };

		buf_format(&path, "%s/", input->name);
		if (artifact->matrix.count)
			buf_format(&path, "%s/", matrix_folder(arena, artifact->matrix));
		if (artifact->repeat)
			buf_format(&path, "%" PRId64 "/", artifact->repeat);
		buf_add_text(&path, artifact->item.path);
		artifact->item.path = buf_keep(&path, arena);
		*PUSH(arena, &supplies->inputs) = artifact->item;
	}
	return 0;
}

static int gather(struct db *db, const struct attempt *attempt, struct supplies *supplies,
		  struct error *err)
{
	struct plan_wants wants;

	if (plan_wants(db, attempt->job, &wants, err) < 0 ||
	    (wants.has_sources && sources_of_plan(db, wants.id, supplies, err) < 0) ||
	    (wants.upload && fields_decode(db_arena(db), wants.upload, supplies_fields,
					   UNKNOWN_IGNORED, supplies, err) < 0))
		return -1;
	EACH(name, wants.needs)
		if (add_input(db, &(struct input){ *name, attempt->run, *name }, supplies, err) < 0)
			return -1;
	EACH(input, wants.inputs)
		if (add_input(db, input, supplies, err) < 0)
			return -1;
	EACH(name, wants.secrets) {
		const char *value = secret_open(db, wants.user, *name, err);

		if (!value)
			return -1;
		pairs_set(db_arena(db), &supplies->secrets, *name, value);
	}
	return 0;
}

int supplies_gather(struct db *db, const struct attempt *attempt, struct supplies *supplies,
		    struct error *err)
{
	*supplies = (struct supplies){ 0 };
	if (gather(db, attempt, supplies, err) == 0)
		return 0;
	*supplies = (struct supplies){ .problem = arena_text(db_arena(db), err->text) };
	return err->code == ERR_INVALID || err->code == ERR_GONE ? 0 : -1;
}

/* Spares the agent from sending, again and again, a blob that cannot be stored. */
static int check_room(const struct artifact_list *list, const struct missing_blobs *missing,
		      struct error *err)
{
	json_auto_t *wanted = json_object();
	int64_t largest = -1;

	EACH(sha256, missing->missing)
		json_object_set_new(wanted, *sha256, json_true());
	EACH(item, list->items)
		if (item->sha256 && json_object_get(wanted, item->sha256))
			largest = MAX(largest, item->size);
	return largest < 0 ? 0 : space_check_store(largest, err);
}

struct listing {
	const struct attempt *attempt;
	const struct artifact_list *list;
	struct missing_blobs *missing;
};

static int save_listing(struct db *db, void *context, struct error *err)
{
	const struct listing *listing = context;
	int changed;

	*listing->missing = (struct missing_blobs){ 0 };
	if (artifacts_save(db, listing->attempt->id, listing->list, listing->missing, err) < 0)
		return -1;
	changed = storage_reserve(db, listing->attempt, listing->list, err);
	return changed > 0 ? storage_check(db, listing->attempt->user, false, err) : changed;
}

int artifacts_register(struct db *db, const struct attempt *attempt,
		       const struct artifact_list *list, struct missing_blobs *missing,
		       struct error *err)
{
	if (list->items.count > ARTIFACTS_MAX)
		return fail(err, ERR_TOO_LARGE, "a job may have %d artifacts", ARTIFACTS_MAX);
	EACH(item, list->items) {
		AUTO(arena_clear) struct arena scratch = { 0 };

		if (!item->path || !item->step || text_equal(item->path, ".") ||
		    !text_equal(tree_normalize(&scratch, item->path, err), item->path) ||
		    (item->link ? item->sha256 != NULL : !is_sha256(item->sha256)))
			return fail(err, ERR_INVALID,
				    "an artifact needs a plain path, a step, and a hash or a link");
		if (item->size > config.max_artifact)
			return fail(err, ERR_TOO_LARGE, "%.200s is larger than the limit of %s",
				    item->path, size_label(config.max_artifact).text);
	}
	return db_transaction(db, save_listing, &(struct listing){ attempt, list, missing }, err) <
			       0
		       ? -1
		       : check_room(list, missing, err);
}

int blob_keep(struct db *db, struct arena *arena, struct blob_writer *writer, struct error *err)
{
	int stored = blob_claim(db, writer->sha256, err), more;

	if (stored)
		return MIN(stored, 0);
	more = blob_write(arena, writer, err);
	return more ? more : MIN(blob_insert(db, writer->sha256, writer->size, err), 0);
}

int blob_keep_whole(struct db *db, struct blob_writer writer, struct error *err)
{
	int more;

	do
		more = blob_keep(db, db_arena(db), &writer, err);
	while (more > 0);
	return more;
}
