/* The handlers in trigger_routes.c. */
#pragma once

#include "server/api/api.h"

handler_fn api_triggers_list, api_triggers_create, api_trigger_get, api_trigger_change,
	api_trigger_delete, api_trigger_fire, api_trigger_hook;
handler_fn api_firings_list, api_deliveries_list, api_delivery_retry;
handler_fn api_badge;
