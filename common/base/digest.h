/* SHA-256 and random text, from libcrypto. */
#pragma once

#include "common/base/mem.h"

/* 64 hex digits. */
const char *sha256_hex(struct arena *arena, struct bytes bytes);
/* Twice `size` hex digits, fit for a secret. */
const char *random_hex(struct arena *arena, size_t size);
