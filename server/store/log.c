#include "server/store/log.h"

#include <inttypes.h>

#include "common/protocol/chunk.h"
#include "sql/log.h"

static const struct field log_columns[] = {
	FIELD_ENUM(struct log, job_state, state_names),
	FIELD_INT(struct log, latest),
	FIELD_TEXTS(struct log, step_names),
	FIELD_OBJECT(struct log, status, attempt_status_fields),
	FIELD_BOOL(struct log, growing),
	FIELD_TIME(struct log, removed_at),
	FIELD_INT(struct log, stream),
	FIELD_INT(struct log, size),
	FIELD_END,
};

static const struct field chunk_columns[] = {
	FIELD_INT(struct chunk, offset),
	FIELD_INT(struct chunk, size),
	FIELD_BYTES(struct chunk, packed),
	FIELD_END,
};

int log_find(struct db *db, int64_t job, int64_t attempt, const char *stream, struct log *log,
	     struct error *err)
{
	int found;

	*log = (struct log){ 0 };
	found = db_row(db, &sql_log_find, ARGS(INT(job), INT(attempt), TEXT(stream)), log_columns,
		       log, err);
	return found ? found : fail(err, ERR_NOT_FOUND, "there is no job %" PRId64, job);
}

int log_fetch(struct db *db, int64_t stream, int64_t start, int64_t end, struct buf *out,
	      struct error *err)
{
	AUTO(buf_clear) struct buf whole = { 0 };
	LIST_OF(struct chunk) chunks = { 0 };

	if (db_rows(db, &sql_log_chunks, ARGS(INT(stream), INT(start), INT(end)), chunk_columns,
		    &chunks, err) < 0)
		return -1;
	EACH(chunk, chunks) {
		int64_t stop = MIN(end, chunk->offset + chunk->size);

		buf_resize(&whole, 0);
		if (chunk->offset > start)
			break;
		if (chunk_unpack(chunk, &whole, err) < 0)
			return -1;
		buf_add(out, whole.data + (start - chunk->offset), (size_t)(stop - start));
		start = stop;
	}
	return start < end ? fail(err, ERR_INTERNAL, "the log lacks byte %" PRId64, start) : 0;
}

int log_sizes(struct db *db, int64_t attempt, struct stream_sizes *sizes, struct error *err)
{
	return db_rows(db, &sql_log_sizes, ARGS(INT(attempt)), stream_size_fields, sizes, err);
}

int log_append(struct db *db, int64_t attempt, const struct chunk *chunk, struct error *err)
{
	return db_run(db, &sql_log_append,
		      ARGS(INT(attempt), TEXT(chunk->stream), INT(chunk->offset), INT(chunk->size),
			   BYTES(chunk->packed)),
		      err);
}
