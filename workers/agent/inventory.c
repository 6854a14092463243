#include "workers/agent/inventory.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/base/program.h"
#include "common/base/text.h"
#include "common/base/thread.h"
#include "common/base/units.h"
#include "common/job/demand.h"
#include "workers/agent/agent.h"

static struct probe *current;
static _Atomic(struct probe *) newer;

/* Warnings that are among `told` are not logged again. */
static struct probe *take_stock(struct texts told)
{
	struct probe *probe = xcalloc(sizeof(*probe));

	probe->sysroot = agent.sysroot ? agent.sysroot : "";
	probe_host(probe);
	EACH(dataset, agent.datasets) {
		struct error err;
		const char *path = dir_real(&probe->arena, dataset->value, &err);

		probe_fact(probe, arena_format(&probe->arena, DATASET_FACT "%s", dataset->name),
			   path);
		if (!path)
			probe_warn(probe, "the dataset %s is not offered: %s", dataset->name,
				   err.text);
	}
	EACH(label, agent.labels)
		pairs_set(&probe->arena, &probe->facts, label->name, label->value);
	EACH(warning, probe->warnings)
		if (!texts_contain(told, *warning))
			log_warning("%s", *warning);
	return probe;
}

static void discard(struct probe *probe)
{
	if (probe)
		probe_clear(probe);
	free(probe);
}

void inventory_init(void)
{
	current = take_stock((struct texts){ 0 });
}

static void *probe_again(void *unused)
{
	static struct arena arena;
	struct texts told = { 0 };

	for (;;) {
		struct probe *probe;

		sleep_ms(agent.probe_every_ms);
		probe = take_stock(told);
		arena_clear(&arena);
		told = (struct texts){ 0 };
		EACH(warning, probe->warnings)
			*PUSH(&arena, &told) = arena_text(&arena, *warning);
		discard(atomic_exchange(&newer, probe));
	}
	return NULL;
}

void inventory_watch(void)
{
	pthread_detach(thread_start(probe_again, NULL));
}

const struct probe *inventory_now(void)
{
	return current;
}

bool inventory_take_change(void)
{
	AUTO(arena_clear) struct arena arena = { 0 };
	struct probe *probe = atomic_exchange(&newer, NULL);
	bool changed = probe && !text_equal(fields_print(&arena, probe_fields, probe).data,
					    fields_print(&arena, probe_fields, current).data);

	discard(changed ? current : probe);
	current = changed ? probe : current;
	return changed;
}
