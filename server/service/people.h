/* Users and tokens, and who may do what. */
#pragma once

#include "server/store/people.h"
#include "server/store/run.h"

/* ERR_UNAUTHENTICATED when the token is not known. */
int authenticate(struct db *db, const char *token, struct actor *actor, struct error *err);
/* To act for a user with no request, never as an admin. ERR_FORBIDDEN unless they may submit. */
int actor_of_user(struct db *db, int64_t user, struct actor *actor, struct error *err);

/* In these four, a NULL actor is a stranger. */
bool run_is_visible(const struct run *run, const struct actor *actor);
/* Each answers for a private run as for one that does not exist. */
int run_check_visible(struct db *db, int64_t run, const struct actor *actor, struct error *err);
int job_check_visible(struct db *db, int64_t job, const struct actor *actor, struct error *err);
/* Drops those about runs and jobs that the actor may not see. */
int notices_conceal(struct db *db, const struct actor *actor, struct notices *notices,
		    struct error *err);
/* ERR_FORBIDDEN unless the actor made the run or is an admin. `verb` is such as "cancel". */
int run_check_owner(const struct run *run, const struct actor *actor, const char *verb,
		    struct error *err);

struct user {
	int64_t id;
	const char *name;
	enum role role;
};

int user_create(struct db *db, struct user *user, struct error *err);

struct grant {
	const char *user; /* whose token it is to be; NULL with ROLE_NONE is the actor's own */
	enum role role;   /* ROLE_AGENT for an agent's */
	int64_t id;
	const char *token;
};

/* Sets `id` and `token`. */
int token_create(struct db *db, const struct actor *actor, struct grant *grant, struct error *err);
int token_revoke(struct db *db, const struct actor *actor, int64_t id, struct error *err);
/* A `user` of 0 is an agent. */
int token_mint(struct db *db, int64_t user, struct grant *grant, struct error *err);
