/* The routes that look into logs, submissions, and runs over time. */
#include "server/api/insight.h"

#define V1 API_PREFIX

/* clang-format off */
const struct route insight_routes[] = {
	{ "GET",  V1 "/jobs/{id}/log/search",  READERS, api_log_search, "q regex case stream attempt limit cursor" },
	{ "GET",  V1 "/jobs/{id}/log/lines",   READERS, api_log_lines, "stream attempt from step count" },
	{ "GET",  V1 "/jobs/{id}/log/outline", READERS, api_log_outline, "stream attempt" },
	{ "GET",  V1 "/runs/{id}/submission",  READERS, api_run_submission },
	{ "GET",  V1 "/runs/{id}/upload",      USERS,   api_run_upload },
	{ "POST", V1 "/fit",                   USERS,   api_fit, "param. recipe", JOB_FILE_LIMIT },
	{ "GET",  V1 "/recipes/{name}/metrics", READERS, api_recipe_metrics, "limit cursor" },
	{ 0 },
};
/* clang-format on */
