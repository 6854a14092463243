#include "workers/batch/options.h"

#include "common/base/text.h"

#define OPTIONS_MAX 1000

static struct option_rule rule_of(const struct options *options, const char *name)
{
	for (const struct option_rule *rule = options->rules; rule->names; rule++) {
		struct texts names = text_split(options->arena, rule->names, " ");

		if (texts_contain(names, name))
			return (struct option_rule){ names.items[0], rule->kind };
	}
	return (struct option_rule){ name, OPTION_PLAIN };
}

static void put(struct options *options, struct batch_option option)
{
	EACH(earlier, options->all)
		if (text_equal(earlier->name, option.name) &&
		    text_equal(earlier->key, option.key)) {
			*earlier = option;
			return;
		}
	*PUSH(options->arena, &options->all) = option;
}

/* A value may be joined on, as in --time=5 and -t5. */
static const char *name_of(struct arena *arena, const char *flag)
{
	return arena_bytes(arena, flag, flag[1] == '-' ? strcspn(flag, "=") : 2);
}

static bool has_value(struct arena *arena, const char *flag)
{
	return flag[strlen(name_of(arena, flag))];
}

void options_set(struct options *options, const char *flag, const char *value)
{
	struct arena *arena = options->arena;
	const char *name = name_of(arena, flag), *joined = flag + strlen(name);
	struct option_rule rule = rule_of(options, name);
	struct texts items = { 0 };

	if (rule.kind == OPTION_LIST)
		items = text_split(arena, value ? value : joined + (*joined == '='), ",");
	else
		put(options, (struct batch_option){ rule.names, NULL, flag, value });
	for (size_t i = 0; i < MIN(items.count, OPTIONS_MAX); i++) {
		const char *key = arena_bytes(arena, items.items[i], strcspn(items.items[i], "="));

		put(options, (struct batch_option){ rule.names, rule_of(options, key).names,
						    rule.names, items.items[i] });
	}
}

static const char *read_word(const char *at, struct buf *word, struct error *err)
{
	for (char quote = 0; quote || (*at && !is_space(*at)); at++) {
		if (!*at) {
			error_set(err, ERR_INVALID, 0, "a quote is not closed");
			return NULL;
		}
		if (*at == quote)
			quote = 0;
		else if (!quote && strchr("'\"", *at))
			quote = *at;
		else
			buf_add(word, *at == '\\' && !quote && at[1] ? ++at : at, 1);
	}
	return at;
}

static int split_words(struct arena *arena, const char *at, struct texts *words, struct error *err)
{
	while (*(at += strspn(at, " \t\r\n\v\f")) && *at != '#') {
		AUTO(buf_clear) struct buf word = { 0 };

		at = read_word(at, &word, err);
		if (!at)
			return -1;
		*PUSH(arena, words) = buf_keep(&word, arena);
	}
	return 0;
}

int options_read(struct options *options, const char *text, struct error *err)
{
	struct arena *arena = options->arena;
	struct texts words = { 0 };

	if (text && split_words(arena, text, &words, err) < 0)
		return -1;
	for (size_t i = 0; i < words.count; i++) {
		const char *flag = words.items[i], *value = NULL;
		enum option_kind kind;

		if (flag[0] != '-' || !flag[1] || text_equal(flag, "--"))
			return fail(err, ERR_INVALID, "'%.60s' is not an option", flag);
		if (options->all.count >= OPTIONS_MAX)
			return fail(err, ERR_INVALID, "there are over %d options", OPTIONS_MAX);
		if (!has_value(arena, flag) && i + 1 < words.count && words.items[i + 1][0] != '-')
			value = words.items[++i];
		kind = rule_of(options, name_of(arena, flag)).kind;
		if (kind == OPTION_REFUSED)
			return fail(err, ERR_INVALID,
				    "%.60s cannot be used, since a step is one batch job; 'matrix' "
				    "and 'repeat' make several",
				    flag);
		if (kind != OPTION_OWN)
			options_set(options, flag, value);
	}
	return 0;
}

int options_read_script(struct options *options, const char *directive, const char *script,
			struct error *err)
{
	struct texts lines = text_split(options->arena, script, "\n");

	EACH(line, lines) {
		const char *rest = text_after(*line, directive);

		if (**line != '#')
			break;
		if (rest && is_space(*rest) && options_read(options, rest, err) < 0)
			return fail_within(err, "'%.100s'", *line);
	}
	return 0;
}

bool options_have(const struct options *options, const char *name)
{
	EACH(option, options->all)
		if (text_equal(option->name, name))
			return true;
	return false;
}

void options_add_words(const struct options *options, struct texts *words)
{
	struct arena *arena = options->arena;
	struct texts done = { 0 };

	EACH(option, options->all) {
		struct texts values = { 0 };

		if (texts_contain(done, option->name))
			continue;
		*PUSH(arena, &done) = option->name;
		EACH(other, options->all)
			if (other->value && text_equal(other->name, option->name))
				*PUSH(arena, &values) = other->value;
		*PUSH(arena, words) = option->flag;
		if (values.count)
			*PUSH(arena, words) = text_join(arena, values, ",");
	}
}
