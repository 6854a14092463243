/* What belongs to the database as a whole: its schema, its clock, and hints between servers. */
#pragma once

#include "server/db/db.h"

/* In a transaction. Takes a lock that other starting servers wait for, until it ends. */
int schema_migrate(struct db *db, struct error *err);
/* Advances the clock that leases run on by the time since any server did, up to `most_ms`. */
int farm_tick(struct db *db, int64_t most_ms, struct error *err);
int farm_ping(struct db *db, struct error *err);
int farm_listen(struct db *db, struct error *err);
int farm_notify(struct db *db, const char *message, struct error *err);
/* Returns 1 if a server has ever used the database, or 0, or -1. */
int farm_is_set_up(struct db *db, struct error *err);
/* For a database that has gone back in time: skips ids, stops what was under way, and has every
 * agent register again. */
int farm_rewound(struct db *db, struct error *err);
