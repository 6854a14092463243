/* Which repositories the server may fetch, and from where. */
#pragma once

#include "common/base/fields.h"

struct git_policy {
	bool allow_local;
	const char *ca_file;   /* certificates to trust instead of the system's */
	const char *hosts;     /* globs, with commas between; NULL allows any */
	struct pairs rewrites; /* a URL's prefix, and what replaces it */
};

struct remote {
	const char *url;  /* after any rewrite */
	const char *host; /* NULL for a path on this machine */
};

/* A URL that the policy refuses is ERR_INVALID. */
int git_policy_apply(struct arena *arena, const struct git_policy *policy, const char *url,
		     struct remote *remote, struct error *err);
