/* What the users of libcurl share: sending part of a file, and asking for a range. */
#pragma once

#include <curl/curl.h>

#include "common/client/client.h"

/* Makes the request's body that part of the file. */
void transfer_send_file(CURL *curl, struct arena *arena, int fd, struct range part);
/* Asks for those bytes, unless the range is empty. */
void transfer_ask_range(CURL *curl, struct arena *arena, struct range range);
/* Sets what every request needs, and whom it trusts. It fails when nothing moves for that long. */
void transfer_set_limits(CURL *curl, int64_t patience_ms);
/* The arena owns the list. */
void transfer_set_headers(CURL *curl, struct arena *arena, struct texts headers);
