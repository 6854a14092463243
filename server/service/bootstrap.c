#include "server/service/bootstrap.h"

#include "common/base/file.h"
#include "common/base/program.h"
#include "common/base/text.h"
#include "server/blob/blob.h"
#include "server/config.h"
#include "server/service/people.h"
#include "server/service/recipes.h"
#include "server/service/secrets.h"
#include "server/store/blob.h"
#include "server/store/farm.h"

#define FIRST_ADMIN "admin"

/* The file is written before the commit, so a crash leaves no admin without a token. */
static int write_token(struct db *db, int data, const char *file, int64_t user, struct error *err)
{
	struct grant grant = { 0 };

	if (token_mint(db, user, &grant, err) < 0)
		return -1;
	return file_replace(data, file, text_bytes(arena_format(db_arena(db), "%s\n", grant.token)),
			    DURABLE, err);
}

static int ensure_admin(struct db *db, int data, struct error *err)
{
	int64_t admin;
	int found = user_find(db, FIRST_ADMIN, &admin, err);

	if (found < 0 || (!found && user_insert(db, FIRST_ADMIN, ROLE_ADMIN, &admin, err) < 0))
		return -1;
	return !found || config.new_admin_token
		       ? write_token(db, data, ADMIN_TOKEN_FILE, admin, err)
		       : 0;
}

static int ensure_agent(struct db *db, int data, struct error *err)
{
	AUTO(buf_clear) struct buf token = { 0 };
	struct actor actor = { 0 };

	if (file_read(data, AGENT_TOKEN_FILE, 4 * KIB, &token, err) == 0 && token.size &&
	    actor_find(db, text_trim(token.data), &actor, err) < 0)
		return -1;
	return actor.role == ROLE_AGENT ? 0 : write_token(db, data, AGENT_TOKEN_FILE, 0, err);
}

static int prepare(struct db *db, void *context, struct error *err)
{
	int data = *(int *)context;

	if (schema_migrate(db, err) < 0 || recipes_install(db, err) < 0 ||
	    ensure_admin(db, data, err) < 0)
		return -1;
	return config.local_agent ? ensure_agent(db, data, err) : 0;
}

/* A second server, or a restored one, is easily given the database alone. */
static void check_belongings(struct db *db)
{
	AUTO(buf_clear) struct buf byte = { 0 };
	struct secret secret = { 0 };
	const char *sha256 = NULL;
	struct error err;

	if (blob_any(db, &sha256, &err) > 0 &&
	    blob_read(sha256, &(struct range){ 0, 1 }, &byte, &err) < 0)
		log_warning("--artifacts may not be the store that belongs to this database: %s",
			    err.text);
	if (secret_latest(db, &secret, &err) > 0 &&
	    !secret_open(db, secret.user, secret.name, &err))
		log_warning("--secret-key-file is not the key that sealed this database's secrets");
}

int bootstrap(struct db *db, int data, struct error *err)
{
	if (db_transaction(db, prepare, &data, err) < 0)
		return -1;
	check_belongings(db);
	return 0;
}
