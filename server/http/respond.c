/* Sending a reply, whole or as its passes produce it, on a network thread. */
#include "server/http/internal.h"

#define STREAM_BLOCK (16 * KIB)

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
	struct exchange *exchange = context;
	struct buf *body = &exchange->reply.body;
	size_t size = MIN(body->size - exchange->sent, room);

	if (exchange->broken)
		return MHD_CONTENT_READER_END_WITH_ERROR;
	if (size) {
		memcpy(out, body->data + exchange->sent, size);
		exchange->sent += size;
		return (ssize_t)size;
	}
	if (!exchange->reply.again)
		return MHD_CONTENT_READER_END_OF_STREAM;
	buf_clear(body);
	exchange->sent = 0;
	return pool_take(exchange) ? 0 : MHD_CONTENT_READER_END_WITH_ERROR;
}

static struct MHD_Response *response_new(struct exchange *exchange)
{
	struct reply *reply = &exchange->reply;

	if (!reply->again)
		return MHD_create_response_from_buffer(reply->body.size, reply->body.data,
						       MHD_RESPMEM_PERSISTENT);
	exchange->phase = PHASE_STREAMING;
	/* Else nginx holds the bytes back until its buffer is full. */
	pairs_set(&exchange->req.arena, &reply->headers, "X-Accel-Buffering", "no");
	return MHD_create_response_from_callback(
		reply->size ? (uint64_t)reply->size : MHD_SIZE_UNKNOWN,
		reply->size ? 8 * STREAM_BLOCK : STREAM_BLOCK, read_stream, exchange, NULL);
}

enum MHD_Result exchange_respond(struct exchange *exchange)
{
	struct MHD_Response *response = response_new(exchange);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	EACH(header, exchange->reply.headers)
		MHD_add_response_header(response, header->name, header->value);
	result = MHD_queue_response(exchange->connection, (unsigned)exchange->reply.status,
				    response);
	MHD_destroy_response(response);
	return result;
}
