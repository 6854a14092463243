/* A growing run of bytes, always followed by a NUL. Whoever fills one from input caps it. */
#pragma once

#include "common/base/mem.h"

/* Ready to use when zeroed. */
struct buf {
	char *data;
	size_t size;
	size_t capacity;
};

void buf_clear(struct buf *buf);
void buf_add(struct buf *buf, const void *bytes, size_t size);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char c);
void buf_format(struct buf *buf, const char *format, ...) PRINTF(2, 3);
void buf_vformat(struct buf *buf, const char *format, va_list args) PRINTF(2, 0);
/* Adds `text` as one word that any Bourne shell takes literally. */
void buf_add_shell_word(struct buf *buf, const char *text);

/* Room for `size` more bytes. Say how many were written with buf_resize(). */
char *buf_reserve(struct buf *buf, size_t size);
/* Sets the size, which must be within what is held or reserved. */
void buf_resize(struct buf *buf, size_t size);
void buf_drop_front(struct buf *buf, size_t size);

/* Never NULL. Valid until the buffer changes. */
const char *buf_text(const struct buf *buf);
struct bytes buf_bytes(const struct buf *buf);
/* Hands the contents to the arena, and leaves the buffer empty. */
char *buf_keep(struct buf *buf, struct arena *arena);
