/* Workers, as people see them. */
#include "server/api/api.h"
#include "server/service/roster.h"

static const struct field worker_fields[] = {
	FIELD_INT(struct worker, id),
	FIELD_TEXT(struct worker, name),
	FIELD_BOOL(struct worker, online),
	FIELD_TEXT(struct worker, version),
	FIELD_INT(struct worker, slots),
	FIELD_INT(struct worker, busy),
	FIELD_TIME(struct worker, seen_at),
	FIELD_PAIRS(struct worker, facts),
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
