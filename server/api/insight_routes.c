/* The routes that search logs and compare runs over time. */
#include "server/api/api.h"

/* clang-format off */
const struct route insight_routes[] = {
	{ 0 },
};
/* clang-format on */
