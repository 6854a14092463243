/* Log chunks travel and rest as zstd frames. The worker packs them, so the server need not. */
#pragma once

#include "common/protocol/messages.h"

/* The arena owns `packed`. Safe in any thread. */
struct chunk chunk_pack(struct arena *arena, const char *stream, int64_t offset, struct bytes data);
/* Checks that it is one whole frame of the stated size, without unpacking it. */
int chunk_check(const struct chunk *chunk, struct error *err);
/* Appends the chunk's bytes. */
int chunk_unpack(const struct chunk *chunk, struct buf *out, struct error *err);
