/* kiln recipes */
#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/program.h"

static void print_heading(const json_t *recipe)
{
	const char *owner = json_get_text(recipe, "owner"),
		   *description = json_get_text(recipe, "description");

	printf("%s@%" PRId64 " (%s)\n", json_get_text(recipe, "name"),
	       json_get_int(recipe, "version"), owner ? owner : "built in");
	if (description)
		printf("    %s\n", description);
}

static void print_list(const json_t *param, const char *key, const char *label)
{
	json_t *items = json_object_get(param, key), *item;
	size_t index;

	json_array_foreach(items, index, item)
		printf("%s%s", index ? ", " : label, json_string_value(item));
}

static void print_param(const char *name, const json_t *param)
{
	const char *description = json_get_text(param, "description"),
		   *pattern = json_get_text(param, "pattern");

	printf("  %s=%s", name, json_get_text(param, "default"));
	if (json_is_true(json_object_get(param, "required")))
		printf("  required");
	print_list(param, "choices", "  one of ");
	if (pattern)
		printf("  matching %s", pattern);
	print_list(param, "needs", "  needs ");
	printf("%s%s\n", description ? "\n      " : "", description ? description : "");
}

static int list(struct cli *cli, struct error *err)
{
	json_t *recipes = remote_list(cli, &cli->arena, "/recipes", err), *recipe;
	size_t index;

	json_array_foreach(recipes, index, recipe)
		print_heading(recipe);
	return recipes ? 0 : -1;
}

/* Saves it first, if the settings say to. */
static int show(struct cli *cli, const char *path, struct error *err)
{
	AUTO(buf_clear) struct buf file = { 0 };
	json_t *recipe, *param;
	const char *name;

	if (cli->save && cli_read(cli->save, &file, err) < 0)
		return -1;
	recipe = remote_json(cli, &cli->arena,
			     &(struct call){ cli->save ? "PUT" : NULL, path,
					     .body = buf_bytes(&file),
					     .content_type = "application/yaml" },
			     err);
	if (!recipe)
		return -1;
	print_heading(recipe);
	json_object_foreach(json_object_get(recipe, "params"), name, param)
		print_param(name, param);
	return 0;
}

static int act_on(struct cli *cli, const char *name, struct error *err)
{
	const char *path = arena_format(&cli->arena, "/recipes/%s%s", url_escape(&cli->arena, name),
					cli->text ? "/text" : "");
	AUTO(buf_clear) struct buf reply = { 0 };

	if (!cli->text && !cli->remove)
		return show(cli, path, err);
	if (remote_call(cli, &(struct call){ cli->remove ? "DELETE" : NULL, path }, &reply, err) <
	    0)
		return -1;
	fwrite(buf_text(&reply), 1, reply.size, stdout);
	return 0;
}

int command_recipes(struct cli *cli)
{
	size_t actions = (size_t)cli->text + cli->remove + !!cli->save;
	struct error err;

	if (actions > cli->operands.count)
		return program_fail(EXIT_BAD_REQUEST,
				    "usage: kiln recipes [NAME [--text | --save FILE | --remove]]");
	if ((cli->operands.count ? act_on(cli, cli->operands.items[0], &err) : list(cli, &err)) < 0)
		return cli_fail(&err);
	return 0;
}
