#include "server/service/people.h"

#include <inttypes.h>

#include "common/base/digest.h"
#include "common/base/text.h"

/* The prefix lets a secret scanner recognise one. */
#define TOKEN_PREFIX "kiln_"
#define TOKEN_RANDOM_BYTES 24

int authenticate(struct db *db, const char *token, struct actor *actor, struct error *err)
{
	int found;

	*actor = (struct actor){ 0 };
	found = actor_find(db, token, actor, err);
	return found ? found : fail(err, ERR_UNAUTHENTICATED, "the token is unknown or revoked");
}

int actor_of_user(struct db *db, int64_t user, struct actor *actor, struct error *err)
{
	*actor = (struct actor){ 0 };
	if (actor_by_id(db, user, actor, err) < 0)
		return -1;
	if (actor->role < ROLE_USER)
		return fail(err, ERR_FORBIDDEN, "its user is disabled, or is only a viewer");
	actor->role = ROLE_USER;
	return 0;
}

bool run_is_visible(const struct run *run, const struct actor *actor)
{
	return !run->private || actor_sight(actor) == SEES_ALL ||
	       actor_sight(actor) == run->user_id;
}

int run_check_visible(struct db *db, int64_t run, const struct actor *actor, struct error *err)
{
	int64_t sight = actor_sight(actor);
	int hidden = sight == SEES_ALL ? 0 : run_hidden(db, run, sight, err);

	return hidden > 0 ? fail(err, ERR_NOT_FOUND, "there is no run %" PRId64, run) : hidden;
}

int job_check_visible(struct db *db, int64_t job, const struct actor *actor, struct error *err)
{
	int64_t sight = actor_sight(actor);
	int hidden = sight == SEES_ALL ? 0 : job_hidden(db, job, sight, err);

	return hidden > 0 ? fail(err, ERR_NOT_FOUND, "there is no job %" PRId64, job) : hidden;
}

int notices_conceal(struct db *db, const struct actor *actor, struct notices *notices,
		    struct error *err)
{
	struct ints runs = { 0 }, jobs = { 0 }, hidden = { 0 };
	size_t kept = 0;

	EACH(notice, *notices)
		if (notice->topic.kind <= TOPIC_JOB)
			*PUSH(db_arena(db), notice->topic.kind == TOPIC_JOB ? &jobs : &runs) =
				notice->topic.id;
	if (actor_sight(actor) != SEES_ALL && runs.count + jobs.count &&
	    hidden_among(db, actor_sight(actor), runs, jobs, &hidden, err) < 0)
		return -1;
	EACH(notice, *notices)
		if (notice->topic.kind > TOPIC_JOB ||
		    !ints_contain(hidden, notice->topic.kind == TOPIC_JOB ? -notice->topic.id
									  : notice->topic.id))
			notices->items[kept++] = *notice;
	notices->count = kept;
	return 0;
}

int run_check_owner(const struct run *run, const struct actor *actor, const char *verb,
		    struct error *err)
{
	if (run->user_id == actor->user || actor->role == ROLE_ADMIN)
		return 0;
	return fail(err, ERR_FORBIDDEN, "only %s or an admin can %s run %" PRId64, run->user, verb,
		    run->id);
}

int user_create(struct db *db, struct user *user, struct error *err)
{
	int made;

	if (!text_is_name(user->name))
		return fail(err, ERR_INVALID, "name: " TEXT_NAME_RULE);
	if (user->role == ROLE_AGENT)
		return fail(err, ERR_INVALID, "role: an agent is no user; it needs only a token");
	made = user_insert(db, user->name, user->role, &user->id, err);
	return made ? made : fail(err, ERR_CONFLICT, "there is already a user '%s'", user->name);
}

int token_mint(struct db *db, int64_t user, struct grant *grant, struct error *err)
{
	struct arena *arena = db_arena(db);

	grant->token =
		arena_format(arena, TOKEN_PREFIX "%s", random_hex(arena, TOKEN_RANDOM_BYTES));
	return token_insert(db, grant->token, user, &grant->id, err);
}

int token_create(struct db *db, const struct actor *actor, struct grant *grant, struct error *err)
{
	const char *name = grant->user ? grant->user : actor->name;
	int64_t user = 0;
	int found;

	if (grant->role != ROLE_NONE && (grant->role != ROLE_AGENT || grant->user))
		return fail(err, ERR_INVALID,
			    "give either 'user', or 'role' as \"agent\"; a user's token has that "
			    "user's role");
	if (actor->role != ROLE_ADMIN &&
	    (grant->role == ROLE_AGENT || !text_equal(name, actor->name)))
		return fail(err, ERR_FORBIDDEN, "only an admin can make a token for someone else");
	found = grant->role == ROLE_AGENT ? 1 : user_find(db, name, &user, err);
	if (found <= 0)
		return found ? -1 : fail(err, ERR_NOT_FOUND, "there is no user '%.100s'", name);
	return token_mint(db, user, grant, err);
}

int token_revoke(struct db *db, const struct actor *actor, int64_t id, struct error *err)
{
	bool admin = actor->role == ROLE_ADMIN;
	int deleted = token_delete(db, id, admin ? 0 : actor->user, err);

	if (deleted)
		return deleted;
	return fail(err, ERR_NOT_FOUND, "%s no token %" PRId64, admin ? "there is" : "you have",
		    id);
}
