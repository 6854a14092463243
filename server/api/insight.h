/* The handlers of insight_routes.c. */
#pragma once

#include "server/api/api.h"

handler_fn api_log_search, api_log_lines, api_log_outline;
handler_fn api_run_submission, api_run_upload, api_fit, api_recipe_metrics;
