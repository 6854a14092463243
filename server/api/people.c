/* Users and tokens. */
#include "server/service/people.h"

#include "server/api/api.h"

static const struct field user_fields[] = {
	FIELD_TEXT(struct user, name, .required = true),
	FIELD_ENUM(struct user, role, role_names),
	FIELD_END,
};

static const struct field grant_request_fields[] = {
	FIELD_TEXT(struct grant, user),
	FIELD_ENUM(struct grant, role, role_names),
	FIELD_END,
};

static const struct field grant_fields[] = {
	FIELD_INT(struct grant, id),
	FIELD_TEXT(struct grant, token),
	FIELD_END,
};

static int reply_user(struct request *req, struct reply *reply, int status, const struct user *user)
{
	json_t *view = json_pack("{s:I}", "id", (json_int_t)user->id);

	json_object_update_new(view, fields_encode(user_fields, user));
	return reply_json(req, reply, status, view);
}

int api_me(struct request *req, struct reply *reply, struct error *err)
{
	return reply_user(req, reply, 200,
			  &(struct user){ req->actor->user, req->actor->name, req->actor->role });
}

int api_users_create(struct request *req, struct reply *reply, struct error *err)
{
	struct user user = { .role = ROLE_USER };

	if (body_decode(req, user_fields, UNKNOWN_REFUSED, &user, err) < 0 ||
	    user_create(req->db, &user, err) < 0)
		return -1;
	return reply_user(req, reply, 201, &user);
}

int api_tokens_create(struct request *req, struct reply *reply, struct error *err)
{
	struct grant grant = { 0 };

	if (body_decode(req, grant_request_fields, UNKNOWN_REFUSED, &grant, err) < 0 ||
	    token_create(req->db, req->actor, &grant, err) < 0)
		return -1;
	return reply_json(req, reply, 201, fields_encode(grant_fields, &grant));
}

int api_token_delete(struct request *req, struct reply *reply, struct error *err)
{
	return token_revoke(req->db, req->actor, req->id, err) < 0 ? -1 : reply_empty(reply);
}
