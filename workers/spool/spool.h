/*
 * An attempt's spool folder: the only link between the agent and the attempt's supervisor. Either
 * may die at any moment. docs/architecture.md lists the files.
 */
#pragma once

#include "common/base/file.h"
#include "common/protocol/messages.h"

#define SPOOL_FORMAT 1

#define SPOOL_LOCK "lock"       /* locked for as long as the supervisor lives */
#define SPOOL_STARTED "started" /* made before the supervisor is, so that none is started twice */
#define SPOOL_WAKE "wake"       /* a FIFO: the supervisor has written something, or has ended */
#define SPOOL_CONTROL "control" /* a FIFO: the agent has written a stop request */
#define SPOOL_ERRORS "errors"   /* the supervisor's standard error */

/* What a supervisor finds open when it starts. */
enum {
	SUPERVISOR_LOCK_FD = 3,
	SUPERVISOR_WAKE_FD
};

/* Every process of an attempt has this variable, set to the spool's path. */
#define SPOOL_VARIABLE "KILN_SPOOL"

struct spool {
	const char *path;
	int fd;
};

struct order {
	int64_t format;
	struct offer offer;
	const char *worker;
	const char *boot; /* the kernel's boot id when it was written */
	const char *site; /* the folder that holds the workspace */
};

struct stop_request {
	enum verdict verdict;
	const char *reason;
};

/* Borrows `path`. */
int spool_open(struct spool *spool, const char *path, struct error *err);
int spool_create(struct spool *spool, const char *path, const struct order *order,
		 struct error *err);
void spool_clear(struct spool *spool);

int spool_read_order(struct arena *arena, const struct spool *spool, struct order *order,
		     struct error *err);

int spool_write_status(const struct spool *spool, const struct attempt_status *status,
		       enum durability durability, struct error *err);
/* Gives it both decoded, and as it was written. ERR_NOT_FOUND before the first. */
json_t *spool_read_status(struct arena *arena, const struct spool *spool,
			  struct attempt_status *status, struct error *err);

/* The first request stands. */
int spool_request_stop(const struct spool *spool, const struct stop_request *stop,
		       struct error *err);
bool spool_read_stop(struct arena *arena, const struct spool *spool, struct stop_request *stop);

/* `index` is the stream's place in the status; the main stream's is 0. */
int spool_open_log(const struct spool *spool, size_t index, int flags, struct error *err);
/* 0 when there is no such file. */
int64_t spool_log_size(const struct spool *spool, size_t index);

/* Reads a FIFO until it is empty. */
void fifo_drain(int fd);
/* A FIFO that is full needs no more. */
void fifo_poke(int fd);
