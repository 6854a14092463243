/* The form of the server's log: lines of text, or of JSON. */
#pragma once

#include "common/base/json.h"

/* Before any thread starts. */
void logging_start(void);
/* One line with the object's members, which are strings and integers. Takes over the object. */
void log_event(const char *message, json_t *members);
