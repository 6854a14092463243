/* The PostgreSQL that the server runs for itself when it is given no --database. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/mem.h"

struct private_db {
	struct arena arena;
	const char *bin;
	const char *folder;
	int folder_fd;
	const char *conninfo;
	uid_t uid;
	gid_t gid;
	pid_t child; /* 0 when one that was already running was adopted */
	int64_t revived_ms;
};

/* Creates, starts or adopts the one under `data`. `bin` may be NULL. */
int private_db_start(struct private_db *pg, const char *data, const char *bin, struct error *err);
/* Starts it again if it has died. */
int private_db_revive(struct private_db *pg, struct error *err);
/* Returns once it has shut down. */
void private_db_stop(struct private_db *pg);
