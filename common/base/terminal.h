/* Output that was written for a terminal, as plain text. */
#pragma once

#include "common/base/buf.h"

/* How many bytes the escape sequence at the start of `text` takes. It stops at a line's end. */
size_t terminal_escape_size(struct bytes text);
/* Adds it as one line of valid UTF-8, without escape sequences or control characters. */
void terminal_add_line(struct buf *out, struct bytes text);
/* Its lines as a terminal would leave them: of a line that was redrawn, the last drawing. */
struct texts terminal_lines(struct arena *arena, struct bytes text);
