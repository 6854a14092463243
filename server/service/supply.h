/* What goes to a running attempt, and the artifacts that come from it. */
#pragma once

#include "common/protocol/supplies.h"
#include "server/blob/blob.h"
#include "server/store/attempt.h"

/* ERR_GONE unless the worker runs that attempt. */
int attempt_of_worker(struct db *db, int64_t worker, int64_t id, struct attempt *attempt,
		      struct error *err);
int supplies_gather(struct db *db, const struct attempt *attempt, struct supplies *supplies,
		    struct error *err);
/* Records those whose bytes the store has, and lists the rest. */
int artifacts_register(struct db *db, const struct attempt *attempt,
		       const struct artifact_list *list, struct missing_blobs *missing,
		       struct error *err);

/* As blob_write(), and it records the blob. One that is stored already costs nothing. */
int blob_keep(struct db *db, struct arena *arena, struct blob_writer *writer, struct error *err);
/* The same, in one call. */
int blob_keep_whole(struct db *db, struct blob_writer writer, struct error *err);
