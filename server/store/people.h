/* Users, and the tokens of users and agents. A token is stored only as its hash. */
#pragma once

#include "server/db/db.h"

enum role {
	ROLE_NONE,
	ROLE_VIEWER,
	ROLE_USER,
	ROLE_ADMIN,
	ROLE_AGENT,
};

extern const char *const role_names[ROLE_AGENT + 1];

/* Whoever holds a token. An agent is no user, and has no name. */
struct actor {
	int64_t user;
	const char *name;
	enum role role;
	/* For the audit log. Each may be unset. */
	int64_t token;
	const char *address, *request;
};

#define ACTOR_ARGS(actor) \
	INT((actor)->user), INT((actor)->token), TEXT((actor)->address), TEXT((actor)->request)

#define SEES_ALL (-1)

/* Whose private runs the actor may see: a user's id, or SEES_ALL, or 0 for nobody's. */
static inline int64_t actor_sight(const struct actor *actor)
{
	return !actor ? 0 : actor->role == ROLE_ADMIN ? SEES_ALL : actor->user;
}

/* Those that can find nothing return 1 or 0, or -1. */
int actor_find(struct db *db, const char *token, struct actor *actor, struct error *err);
/* A disabled user is not found. */
int actor_by_id(struct db *db, int64_t user, struct actor *actor, struct error *err);
/* Returns 0 when the name is taken. */
int user_insert(struct db *db, const char *name, enum role role, int64_t *id, struct error *err);
int user_find(struct db *db, const char *name, int64_t *id, struct error *err);
/* A `user` of 0 is an agent. */
int token_insert(struct db *db, const char *token, int64_t user, int64_t *id, struct error *err);
/* An `owner` of 0 is anyone. */
int token_delete(struct db *db, int64_t id, int64_t owner, struct error *err);

/* What the database holds in place of a secret that it only has to recognise. */
const char *secret_digest(struct db *db, const char *secret);
