/* Running prepared queries. */
#include "server/db/internal.h"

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
	if (!db_result(db, PQprepare(db->connection, name, query->text, wire->count, wire->types),
		       query->name, err))
		return NULL;
	*PUSH(&db->session, &db->prepared) = query;
	return name;
}

static PGresult *execute(struct db *db, const struct query *query, const struct arg *args,
			 struct error *err)
{
	AUTO(arena_clear) struct arena scratch = { 0 };
	struct wire_args wire;
	const char *name;

	if (db_connect(db, err) < 0)
		return NULL;
	args_encode(&scratch, args, &wire);
	name = prepare(db, query, &wire, err);
	if (!name)
		return NULL;
	return db_result(db,
			 PQexecPrepared(db->connection, name, wire.count, wire.values, wire.sizes,
					wire.formats, 1),
			 query->name, err);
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
