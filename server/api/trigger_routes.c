/* The routes of triggers, webhooks and badges. */
#include "server/api/api.h"

/* clang-format off */
const struct route trigger_routes[] = {
	{ 0 },
};
/* clang-format on */
