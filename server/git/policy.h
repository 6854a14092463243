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
/* A submodule's URL, which may be relative to that of the repository that holds it. */
const char *git_url_join(struct arena *arena, const char *base, const char *url);

/* Where a repository is, however it is reached. */
struct git_place {
	const char *host; /* NULL for a path on this machine */
	const char *site; /* the host's pages, as SCHEME://HOST[:PORT] */
	const char *path; /* without `.git`, or slashes at its ends */
};

struct git_place git_url_place(struct arena *arena, const char *url);
/* Whether two URLs name one repository, as its ssh and https ones do. */
bool git_url_same(struct arena *arena, const char *a, const char *b);
