/* Running prepared queries. */
#include "server/db/internal.h"

/* libpq has pipelines from version 14. Without them, each statement waits for its answer. */
#ifdef LIBPQ_HAS_PIPELINING
#define PIPELINES true
#else
#define PIPELINES false
#define PQenterPipelineMode(connection) 0
#define PQexitPipelineMode(connection) 0
#define PQpipelineSync(connection) 0
#endif

/* Returns the last one's result, or NULL with the first failure. */
static PGresult *collect(struct db *db, struct error *err)
{
	bool synced = PQpipelineSync(db->connection), failed = false;
	PGresult *last = NULL;

	EACH(query, db->sent) {
		PGresult *result = synced ? PQgetResult(db->connection) : NULL;

		if (result)
			PQclear(PQgetResult(db->connection)); /* the end of its results */
		if (failed)
			PQclear(result);
		else
			last = db_result(db, result, (*query)->name, err);
		failed = !last;
	}
	memset(&db->sent, 0, sizeof(db->sent));
	if (synced)
		PQclear(PQgetResult(db->connection));
	if (!synced || !PQexitPipelineMode(db->connection))
		db_disconnect(db);
	return last;
}

int db_settle(struct db *db, struct error *err)
{
	return !db->sent.count || collect(db, err) ? 0 : -1;
}

static const char *prepare(struct db *db, const struct query *query, const struct wire_args *wire,
			   struct error *err)
{
	const char *name;
	size_t number = 0;

	while (number < db->prepared.count && db->prepared.items[number] != query)
		number++;
	name = arena_format(&db->arena, "%zu_%s", number, query->name);
	if (number < db->prepared.count)
		return name;
	if (db_settle(db, err) < 0 ||
	    !db_result(db, PQprepare(db->connection, name, query->text, wire->count, wire->types),
		       query->name, err))
		return NULL;
	*PUSH(&db->session, &db->prepared) = query;
	return name;
}

static const char *make_ready(struct db *db, struct arena *scratch, const struct query *query,
			      const struct arg *args, struct wire_args *wire, struct error *err)
{
	if (db_connect(db, err) < 0)
		return NULL;
	args_encode(scratch, args, wire);
	return prepare(db, query, wire, err);
}

static int enqueue(struct db *db, const struct query *query, const struct arg *args,
		   struct error *err)
{
	AUTO(arena_clear) struct arena scratch = { 0 };
	struct wire_args wire;
	const char *name;

	name = make_ready(db, &scratch, query, args, &wire, err);
	if (!name)
		return -1;
	if (PQenterPipelineMode(db->connection) &&
	    PQsendQueryPrepared(db->connection, name, wire.count, wire.values, wire.sizes,
				wire.formats, 1)) {
		*PUSH(&db->arena, &db->sent) = query;
		return 0;
	}
	db_result(db, NULL, query->name, err);
	db_disconnect(db);
	return -1;
}

static PGresult *execute(struct db *db, const struct query *query, const struct arg *args,
			 struct error *err)
{
	AUTO(arena_clear) struct arena scratch = { 0 };
	struct wire_args wire;
	const char *name;

	if (db->sent.count)
		return enqueue(db, query, args, err) < 0 ? NULL : collect(db, err);
	name = make_ready(db, &scratch, query, args, &wire, err);
	if (!name)
		return NULL;
	return db_result(db,
			 PQexecPrepared(db->connection, name, wire.count, wire.values, wire.sizes,
					wire.formats, 1),
			 query->name, err);
}

int db_send(struct db *db, const struct query *query, const struct arg *args, struct error *err)
{
	if (PIPELINES && db->in_transaction)
		return enqueue(db, query, args, err);
	return execute(db, query, args, err) ? 0 : -1;
}

int db_run(struct db *db, const struct query *query, const struct arg *args, struct error *err)
{
	PGresult *result = execute(db, query, args, err);

	return result ? (int)strtol(PQcmdTuples(result), NULL, 10) : -1;
}

int db_row(struct db *db, const struct query *query, const struct arg *args,
	   const struct field *fields, void *out, struct error *err)
{
	PGresult *result = execute(db, query, args, err);

	if (!result)
		return -1;
	if (!PQntuples(result))
		return 0;
	if (row_decode(&db->arena, result, 0, fields, out, err) < 0)
		return fail_within(err, "%s", query->name);
	return 1;
}

int db_rows_sized(struct db *db, const struct query *query, const struct arg *args,
		  const struct field *fields, struct list *list, size_t item_size,
		  struct error *err)
{
	PGresult *result = execute(db, query, args, err);

	if (!result)
		return -1;
	for (int row = 0; row < PQntuples(result); row++)
		if (row_decode(&db->arena, result, row, fields,
			       list_push(&db->arena, list, item_size), err) < 0)
			return fail_within(err, "%s", query->name);
	return 0;
}

/* A field with an empty name takes a column of any name. */
static const struct field lone_int[] = { { .name = "", .type = FIELD_TYPE_INT }, FIELD_END };

int db_int(struct db *db, const struct query *query, const struct arg *args, int64_t *out,
	   struct error *err)
{
	return db_row(db, query, args, lone_int, out, err);
}

int db_ints(struct db *db, const struct query *query, const struct arg *args, struct ints *out,
	    struct error *err)
{
	return db_rows(db, query, args, lone_int, out, err);
}
