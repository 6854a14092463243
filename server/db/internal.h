/* What the files of server/db/ share. */
#pragma once

#include <libpq-fe.h>

#include "server/db/db.h"

#define DB_ARGS_MAX 20

/* A statement, and where its rows go. */
struct statement {
	const struct query *query;
	const struct field *fields; /* NULL when they are not wanted */
	void *out;                  /* for the first row; or a list, for all */
	size_t item_size;           /* of that list; else 0 */
};

struct db {
	const char *conninfo;
	PGconn *connection;
	struct arena session; /* lasts as long as the connection */
	LIST_OF(const struct query *) prepared;
	struct arena arena;
	bool checked; /* the connection was alive in this unit of work */
	bool in_transaction;
	bool ahead;                     /* the next statement is not to be waited for */
	LIST_OF(struct statement) sent; /* in a pipeline, and not yet answered */
	LIST_OF(struct topic) announced;
};

/* Arguments in PostgreSQL's binary form. */
struct wire_args {
	int count;
	Oid types[DB_ARGS_MAX];
	const char *values[DB_ARGS_MAX];
	int sizes[DB_ARGS_MAX];
	int formats[DB_ARGS_MAX];
};

void args_encode(struct arena *arena, const struct arg *args, struct wire_args *wire);
/* Every column must have a field; a field may lack a column. */
int row_decode(struct arena *arena, const PGresult *result, int row, const struct field *fields,
	       void *out, struct error *err);

/* Connects if need be. */
int db_connect(struct db *db, struct error *err);
/* Gives the result to the arena, or returns NULL if it is a failure. */
PGresult *db_result(struct db *db, PGresult *result, const char *what, struct error *err);
/* Waits for the answers to what has been sent ahead. */
int db_settle(struct db *db, struct error *err);
/* The same after a failure, when nobody is left to take their rows. */
void db_discard(struct db *db);
