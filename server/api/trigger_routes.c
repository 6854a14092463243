/* The routes of triggers, webhooks and badges. */
#include "server/api/triggers.h"

#define V1 API_PREFIX
#define PAGED "limit cursor"
#define SETTINGS_LIMIT (64 * KIB)
/* Anyone may send this much before it is known whether they signed it. */
#define HOOK_LIMIT (5 * MIB)

/* clang-format off */
const struct route trigger_routes[] = {
	{ "GET",    V1 "/triggers",                 USERS,  api_triggers_list, PAGED },
	{ "POST",   V1 "/triggers",                 USERS,  api_triggers_create, NULL, SETTINGS_LIMIT },
	{ "GET",    V1 "/triggers/{id}",            USERS,  api_trigger_get },
	{ "PATCH",  V1 "/triggers/{id}",            USERS,  api_trigger_change, NULL, SETTINGS_LIMIT },
	{ "DELETE", V1 "/triggers/{id}",            USERS,  api_trigger_delete },
	{ "POST",   V1 "/triggers/{id}/fire",       USERS,  api_trigger_fire, "ref wait" },
	{ "GET",    V1 "/triggers/{id}/firings",    USERS,  api_firings_list, PAGED },
	{ "GET",    V1 "/triggers/{id}/deliveries", USERS,  api_deliveries_list, PAGED },
	{ "POST",   V1 "/deliveries/{id}/retry",    USERS,  api_delivery_retry },
	{ "POST",   V1 "/triggers/{id}/hook",       ANYONE, api_trigger_hook, NULL, HOOK_LIMIT },
	{ "GET",    V1 "/triggers/{id}/badge.svg",  ANYONE, api_badge, "branch" },
	{ 0 },
};
/* clang-format on */
