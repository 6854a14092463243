/* Commit statuses, as the APIs of GitHub and GitLab take them. */
#pragma once

#include "common/client/post.h"
#include "common/job/verdict.h"
#include "server/trigger/settings.h"

struct commit_status {
	const char *ref, *commit;
	enum verdict verdict; /* VERDICT_NONE is pending */
	const char *description;
	const char *link; /* or NULL */
};

/* The repository's address in that API. NULL when none is given, and `git` is a path. */
const char *status_address(struct arena *arena, const struct trigger_settings *settings);
/* Fills in the URL, the headers and the body. */
void status_request(struct arena *arena, const struct trigger_settings *settings,
		    const struct commit_status *status, const char *token, struct post *post);
