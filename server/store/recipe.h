/* Recipes: job files with a name and versions. */
#pragma once

#include "server/store/page.h"

struct recipe {
	int64_t id;
	const char *name;
	int64_t version;
	int64_t owner_id; /* 0 for one that is built in */
	const char *owner, *author;
	bool built_in;
	const char *description;
	json_t *params;
	int64_t created_at;
	struct bytes job_file; /* not in lists */
};

struct recipes {
	struct recipe *items;
	size_t count;
};

/* A `version` of 0 is the latest. Returns 1, or 0, or -1. */
int recipe_find(struct db *db, const char *name, int64_t version, struct recipe *recipe,
		struct error *err);
/* The latest version of each, or with a name every version of that one. */
int recipes_list(struct db *db, const char *name, struct page page, struct recipes *recipes,
		 struct error *err);
/* Whoever changes the recipe of a name takes this lock first. */
int recipe_lock(struct db *db, const char *name, struct error *err);
/* As the next version of its name. */
int recipe_insert(struct db *db, const struct recipe *recipe, int64_t author, struct error *err);
int recipe_retire(struct db *db, const char *name, struct error *err);
