#include "workers/agent/agent.h"

#include <inttypes.h>

#include "common/base/digest.h"
#include "common/base/spawn.h"
#include "common/base/text.h"
#include "workers/platform/host.h"
#include "workers/spool/spool.h"

#define SECRET_BYTES 24

struct agent agent;

static const struct setting settings[] = {
	SETTING("server", TEXT, struct agent, server, .value = "URL", .required = true,
		.help = "the server's address"),
	SETTING("token-file", TEXT, struct agent, token_file, .value = "FILE", .required = true,
		.help = "holds an agent's token"),
	SETTING("data", TEXT, struct agent, data, .value = "DIR", .required = true,
		.help = "for workspaces and the spool; the same DIR is the same worker"),
	SETTING("name", TEXT, struct agent, name, .value = "NAME",
		.help = "the worker's name; by default the host's"),
	SETTING("slots", COUNT, struct agent, slots, .value = "N", .min = 1, .max = 1000,
		.help = "how many jobs run at once; by default one a CPU, up to 8"),
	SETTING("label", PAIRS, struct agent, labels, .value = "KEY=VALUE",
		.help = "adds a fact, or overrides one"),
	SETTING("stop-jobs", FLAG, struct agent, stop_jobs,
		.help = "end the running jobs when the agent is stopped"),
	{ 0 },
};

const struct usage agent_usage = {
	.synopsis = "kiln-agent --server URL --token-file FILE --data DIR [OPTION]...",
	.about = "Runs a Kiln server's jobs on this host.",
	.settings = settings,
};

const char *agent_path(struct arena *arena, const char *folder, int64_t id)
{
	return arena_format(arena, "%s/%s/%" PRId64, agent.data, folder, id);
}

static int take_folder(struct arena *arena, struct error *err)
{
	const char *identity;

	agent.data = dir_ensure(arena, agent.data, 0700, err);
	if (!agent.data ||
	    !dir_ensure(arena, arena_format(arena, "%s/spool", agent.data), 0700, err))
		return -1;
	if (file_lock(AT_FDCWD, arena_format(arena, "%s/agent.lock", agent.data), err) < 0)
		return err->code == ERR_CONFLICT
			       ? fail(err, ERR_CONFLICT, "another agent is using %s", agent.data)
			       : -1;
	agent.packs = dir_ensure(arena, arena_format(arena, "%s/packs", agent.data), 0700, err);
	if (!agent.packs)
		return -1;
	identity = arena_format(arena, "%s/identity", agent.data);
	if (!file_exists(AT_FDCWD, identity) &&
	    file_replace(AT_FDCWD, identity, text_bytes(random_hex(arena, SECRET_BYTES)), DURABLE,
			 err) < 0)
		return -1;
	agent.identity = file_read_word(arena, identity, err);
	return agent.identity ? 0 : -1;
}

static int gather_facts(struct arena *arena, struct error *err)
{
	int64_t cpus = 1;

	host_probe(arena, &agent.facts);
	text_to_int(pairs_get(agent.facts, "cpus"), &cpus);
	if (!agent.slots)
		agent.slots = MIN(cpus, 8);
	if (!agent.name)
		agent.name = pairs_get(agent.facts, "host");
	if (!text_is_name(agent.name))
		return fail(err, ERR_INVALID, "--name: '%s' will not do: " TEXT_NAME_RULE,
			    agent.name);
	EACH(label, agent.labels) {
		if (!text_is_name(label->name))
			return fail(err, ERR_INVALID, "--label: '%s' will not do: " TEXT_NAME_RULE,
				    label->name);
		pairs_set(arena, &agent.facts, label->name, label->value);
	}
	return 0;
}

static const char *const *job_environment(struct arena *arena)
{
	struct pairs variables = environment_copy(arena);

	options_hide(arena, settings, &variables);
	pairs_set(arena, &variables, "KILN_TOKEN", NULL);
	EACH(variable, variables)
		if (variable->value && strstr(variable->value, agent.token))
			variable->value = NULL;
	return environment_block(arena, variables);
}

int agent_init(struct error *err)
{
	struct arena *arena = &agent.arena;

	agent.token = file_read_word(arena, agent.token_file, err);
	if (!agent.token || gather_facts(arena, err) < 0 || take_folder(arena, err) < 0)
		return -1;
	agent.session = random_hex(arena, SECRET_BYTES);
	agent.boot = host_boot_id(arena);
	agent.environment = job_environment(arena);
	agent.supervisor = program_beside(arena, "kiln-supervisor", err);
	return agent.supervisor ? 0 : -1;
}
