/* kiln-server --restore: loading a backup, and squaring it with what has happened since. */
#pragma once

#include "server/db/private.h"

/* `pg` is NULL with --database. */
int restore(const char *conninfo, const struct private_db *pg, struct error *err);
