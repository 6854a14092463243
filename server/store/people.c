#include "server/store/people.h"

#include "common/base/digest.h"
#include "sql/people.h"

const char *const role_names[] = {
	[ROLE_VIEWER] = "viewer",
	[ROLE_USER] = "user",
	[ROLE_ADMIN] = "admin",
	[ROLE_AGENT] = "agent",
};

static const struct field actor_columns[] = {
	FIELD_INT(struct actor, user),
	FIELD_TEXT(struct actor, name),
	FIELD_ENUM(struct actor, role, role_names),
	FIELD_END,
};

/* These secrets are long and random, so a fast hash is enough. */
const char *secret_digest(struct db *db, const char *secret)
{
	return sha256_hex(db_arena(db), text_bytes(secret));
}

int actor_find(struct db *db, const char *token, struct actor *actor, struct error *err)
{
	return db_row(db, &sql_actor_find, ARGS(TEXT(secret_digest(db, token))), actor_columns,
		      actor, err);
}

int actor_by_id(struct db *db, int64_t user, struct actor *actor, struct error *err)
{
	return db_row(db, &sql_actor_by_id, ARGS(INT(user)), actor_columns, actor, err);
}

int user_insert(struct db *db, const char *name, enum role role, int64_t *id, struct error *err)
{
	return db_int(db, &sql_user_insert, ARGS(TEXT(name), TEXT(role_names[role])), id, err);
}

int user_find(struct db *db, const char *name, int64_t *id, struct error *err)
{
	return db_int(db, &sql_user_find, ARGS(TEXT(name)), id, err);
}

int token_insert(struct db *db, const char *token, int64_t user, int64_t *id, struct error *err)
{
	return db_int(db, &sql_token_insert, ARGS(TEXT(secret_digest(db, token)), INT(user)), id,
		      err);
}

int token_delete(struct db *db, int64_t id, int64_t owner, struct error *err)
{
	return db_run(db, &sql_token_delete, ARGS(INT(id), INT(owner)), err);
}
