/* The worker protocol. */
#include "common/base/units.h"
#include "server/api/api.h"
#include "server/service/dispatch.h"
#include "server/service/report.h"
#include "server/service/roster.h"

static int request_worker(struct request *req, struct worker *worker, struct error *err)
{
	return worker_of_session(req->db, request_header(req, SESSION_HEADER), worker, err);
}

int api_agent_register(struct request *req, struct reply *reply, struct error *err)
{
	struct welcome welcome = { .poll_ms = poll_hold_ms() };
	struct hello hello = { 0 };

	if (body_decode(req, hello_fields, UNKNOWN_IGNORED, &hello, err) < 0 ||
	    worker_join(req->db, &hello, err) < 0)
		return -1;
	return reply_json(req, reply, 200, fields_encode(welcome_fields, &welcome));
}

/* Only a poll's arrival shows that its worker is alive. */
static int begin_poll(struct request *req, struct error *err)
{
	struct worker worker;

	if (request_worker(req, &worker, err) < 0)
		return -1;
	req->id = worker.id;
	return worker_heard(req->db, &worker, err);
}

int api_agent_poll(struct request *req, struct reply *reply, struct error *err)
{
	int64_t deadline = req->arrived_ms + poll_hold_ms();
	struct poll_request poll = { 0 };
	struct orders orders = { 0 };
	struct worker worker;

	if (body_decode(req, poll_request_fields, UNKNOWN_IGNORED, &poll, err) < 0 ||
	    (!req->id && begin_poll(req, err) < 0))
		return -1;
	watch_add(&req->watch, TOPIC_WORKER, req->id);
	watch_add(&req->watch, TOPIC_QUEUE, 0);
	if (request_worker(req, &worker, err) < 0 ||
	    worker_orders(req->db, &worker, &poll, &orders, err) < 0)
		return -1;
	if (orders.offers.count || orders.stops.count || worker.departed || clock_ms() >= deadline)
		return reply_json(req, reply, 200, fields_encode(orders_fields, &orders));
	if (worker.busy >= worker.slots)
		req->watch.count = 1;
	return reply_later(reply, deadline);
}

int api_agent_accept(struct request *req, struct reply *reply, struct error *err)
{
	struct worker worker;

	if (request_worker(req, &worker, err) < 0 ||
	    offer_accept(req->db, &worker, req->id, err) < 0)
		return -1;
	return reply_empty(reply);
}

int api_agent_report(struct request *req, struct reply *reply, struct error *err)
{
	struct report report = { 0 };
	struct receipt receipt;
	struct worker worker;

	if (request_worker(req, &worker, err) < 0 ||
	    report_decode(db_arena(req->db), req->body, &report, err) < 0 ||
	    report_apply(req->db, &worker, req->id, &report, &receipt, err) < 0)
		return -1;
	return reply_json(req, reply, 200, fields_encode(receipt_fields, &receipt));
}

int api_agent_leave(struct request *req, struct reply *reply, struct error *err)
{
	struct worker worker;

	if (request_worker(req, &worker, err) < 0 || worker_leave(req->db, &worker, err) < 0)
		return -1;
	return reply_empty(reply);
}
