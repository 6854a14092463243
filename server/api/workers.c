/* Workers, as people see them. */
#include "server/api/api.h"

#include "common/base/text.h"
#include "server/service/roster.h"
#include <time.h>

static const struct field worker_fields[] = {
	FIELD_INT(struct worker, id),
	FIELD_TEXT(struct worker, name),
	FIELD_BOOL(struct worker, online),
	FIELD_TEXT(struct worker, version),
	FIELD_INT(struct worker, slots),
	FIELD_INT(struct worker, busy),
	FIELD_TIME(struct worker, seen_at),
	FIELD_PAIRS(struct worker, facts),
	FIELD_TEXT(struct worker, drain_reason),
	FIELD_TEXT(struct worker, trouble),
	FIELD_LIST(struct worker, devices, device_fields),
	FIELD_END,
};

int api_workers_list(struct request *req, struct reply *reply, struct error *err)
{
	struct workers workers = { 0 };
	struct page page;
	json_t *items;

	if (query_page(req, &page, err) < 0 || roster_list(req->db, page, &workers, err) < 0)
		return -1;
	items = json_array();
	EACH(worker, workers)
		json_array_append_new(items, fields_encode(worker_fields, worker));
	return reply_page(req, reply, page, items);
}

int api_worker_delete(struct request *req, struct reply *reply, struct error *err)
{
	return worker_forget(req->db, req->name, err) < 0 ? -1 : reply_empty(reply);
}

struct drain {
	const char *reason, *until;
};

static const struct field drain_fields[] = {
	FIELD_TEXT(struct drain, reason, .max = 500),
	FIELD_TEXT(struct drain, until),
	FIELD_END,
};

static int set_drain(struct request *req, const char *reason, int64_t until, struct reply *reply,
		     struct error *err)
{
	int64_t id;
	int found = worker_drain(req->db, req->name, reason, until, &id, err);

	if (found <= 0)
		return found ? -1
			     : fail(err, ERR_NOT_FOUND, "there is no worker '%.100s'", req->name);
	db_announce(req->db, TOPIC_WORKER, id);
	db_announce(req->db, TOPIC_WORKERS, 0);
	return reply_empty(reply);
}

int api_worker_drain(struct request *req, struct reply *reply, struct error *err)
{
	struct drain drain = { 0 };
	struct tm until = { 0 };

	if (body_decode(req, drain_fields, UNKNOWN_REFUSED, &drain, err) < 0)
		return -1;
	if (drain.until && !text_equal(strptime(drain.until, "%Y-%m-%dT%H:%M:%SZ", &until), ""))
		return fail(err, ERR_INVALID,
			    "until: expected a time in UTC, such as 2030-01-31T18:00:00Z");
	return set_drain(req,
			 arena_format(&req->arena, "drained by %s%s%s%s%s", req->actor->name,
				      drain.until ? " until " : "", drain.until ? drain.until : "",
				      drain.reason ? ": " : "", drain.reason ? drain.reason : ""),
			 drain.until ? MAX(1, timegm(&until)) : 0, reply, err);
}

int api_worker_undrain(struct request *req, struct reply *reply, struct error *err)
{
	return set_drain(req, NULL, 0, reply, err);
}
