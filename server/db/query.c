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

/* Returns how many rows it gave or changed, or -1. */
static int take_rows(struct db *db, const struct statement *statement, PGresult *result,
		     struct error *err)
{
	int rows;

	if (!db_result(db, result, statement->query->name, err))
		return -1;
	if (!statement->fields)
		return (int)strtol(PQcmdTuples(result), NULL, 10);
	rows = statement->item_size ? PQntuples(result) : MIN(PQntuples(result), 1);
	for (int row = 0; row < rows; row++) {
		void *out = statement->item_size
				    ? list_push(&db->arena, statement->out, statement->item_size)
				    : statement->out;

		if (row_decode(&db->arena, result, row, statement->fields, out, err) < 0)
			return fail_within(err, "%s", statement->query->name);
	}
	return rows;
}

/* Returns the last one's count of rows, or -1 with the first failure. */
static int collect(struct db *db, struct error *err)
{
	bool synced = PQpipelineSync(db->connection);
	int rows = 0;

	EACH(statement, db->sent) {
		PGresult *result = synced ? PQgetResult(db->connection) : NULL;

		if (result)
			PQclear(PQgetResult(db->connection)); /* the end of its results */
		if (rows < 0)
			PQclear(result);
		else
			rows = take_rows(db, statement, result, err);
	}
	memset(&db->sent, 0, sizeof(db->sent));
	if (synced)
		PQclear(PQgetResult(db->connection));
	if (!synced || !PQexitPipelineMode(db->connection))
		db_disconnect(db);
	return rows;
}

int db_settle(struct db *db, struct error *err)
{
	return db->sent.count && collect(db, err) < 0 ? -1 : 0;
}

void db_discard(struct db *db)
{
	EACH(statement, db->sent)
		statement->fields = NULL;
	db_settle(db, &(struct error){ 0 });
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

static int execute(struct db *db, struct statement statement, const struct arg *args,
		   struct error *err)
{
	AUTO(arena_clear) struct arena scratch = { 0 };
	bool ahead = PIPELINES && db->ahead;
	struct wire_args wire;
	const char *name;

	db->ahead = false;
	args_encode(&scratch, args, &wire);
	if (db_connect(db, err) < 0 || !(name = prepare(db, statement.query, &wire, err)))
		return -1;
	if (!ahead && !db->sent.count)
		return take_rows(db, &statement,
				 PQexecPrepared(db->connection, name, wire.count, wire.values,
						wire.sizes, wire.formats, 1),
				 err);
	if (!PQenterPipelineMode(db->connection) ||
	    !PQsendQueryPrepared(db->connection, name, wire.count, wire.values, wire.sizes,
				 wire.formats, 1)) {
		db_result(db, NULL, statement.query->name, err);
		db_disconnect(db);
		return -1;
	}
	*PUSH(&db->arena, &db->sent) = statement;
	return ahead ? 1 : collect(db, err);
}

void db_ahead(struct db *db)
{
	db->ahead = true;
}

int db_send(struct db *db, const struct query *query, const struct arg *args, struct error *err)
{
	db->ahead = db->in_transaction;
	return db_run(db, query, args, err) < 0 ? -1 : 0;
}

int db_run(struct db *db, const struct query *query, const struct arg *args, struct error *err)
{
	return execute(db, (struct statement){ query }, args, err);
}

int db_row(struct db *db, const struct query *query, const struct arg *args,
	   const struct field *fields, void *out, struct error *err)
{
	return execute(db, (struct statement){ query, fields, out }, args, err);
}

int db_rows_sized(struct db *db, const struct query *query, const struct arg *args,
		  const struct field *fields, struct list *list, size_t item_size,
		  struct error *err)
{
	return execute(db, (struct statement){ query, fields, list, item_size }, args, err) < 0 ? -1
												: 0;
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
