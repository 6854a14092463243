/* What a user says of a trigger, and what follows from that alone. docs/ci.md describes each. */
#pragma once

#include "common/base/fields.h"

enum trigger_kind {
	TRIGGER_WEBHOOK,
	TRIGGER_POLL,
	TRIGGER_CRON,
};

enum status_service {
	STATUS_NONE,
	STATUS_GITHUB,
	STATUS_GITLAB,
};

extern const char *const trigger_kinds[TRIGGER_CRON + 1];

/* What is not given is NULL or empty. Its JSON is stored, so members may only be added. */
struct trigger_settings {
	const char *name;
	enum trigger_kind kind;
	bool paused;
	const char *git, *secret;
	struct texts branches, tags;
	const char *every;
	const char *cron, *timezone;
	const char *ref;
	const char *recipe, *file;
	struct pairs params;
	bool private, cancel_superseded, badge;
	enum status_service status;
	const char *status_secret, *status_url, *status_context;
	const char *notify_url;
};

extern const struct field trigger_settings_fields[];

/* Checks all that needs no database, and none of the server's settings. */
int trigger_settings_check(struct arena *arena, const struct trigger_settings *settings,
			   struct error *err);

/* With their defaults. The file's path is normalized. */
int64_t trigger_interval(const struct trigger_settings *settings);
const char *trigger_zone(const struct trigger_settings *settings);
const char *trigger_file(struct arena *arena, const struct trigger_settings *settings);

/* Whether a push to this ref, such as refs/heads/main, fires it. */
bool trigger_watches(const struct trigger_settings *settings, const char *ref);
/* Its params for a run of that ref and commit, either of which may be NULL. */
struct pairs trigger_params(struct arena *arena, const struct trigger_settings *settings,
			    const char *ref, const char *commit);

int ref_check(const char *ref, struct error *err);
/* Without refs/heads/ or refs/tags/. NULL stays NULL. */
const char *ref_name(const char *ref);
