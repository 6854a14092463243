#include "server/config.h"

#include "common/base/units.h"

struct config config;

static const struct setting settings[] = {
	SETTING("data", TEXT, struct config, data, .value = "DIR", .required = true,
		.help = "where the server keeps its files"),
	SETTING("listen", TEXT, struct config, listen, .value = "HOST:PORT",
		.fallback = "127.0.0.1:8640", .help = "the address to serve on"),
	SETTING("database", TEXT, struct config, database, .value = "URL",
		.help = "a libpq URL; without it, a private PostgreSQL runs under DIR"),
	SETTING("pg-bin", TEXT, struct config, pg_bin, .value = "DIR",
		.help = "the folder of initdb and postgres, if they are not found"),
	SETTING("local-agent", FLAG, struct config, local_agent,
		.help = "also run an agent on this machine"),
	SETTING("stop-jobs", FLAG, struct config, stop_jobs,
		.help = "end the local agent's jobs when the server is stopped"),
	SETTING("new-admin-token", FLAG, struct config, new_admin_token,
		.help = "write a new token for the first admin to DIR/admin.token"),
	SETTING("lease", DURATION, struct config, lease_ms, .value = "SECONDS", .fallback = "12h",
		.min = SECOND, .help = "how long a silent worker keeps its jobs"),
	SETTING("threads", COUNT, struct config, threads, .value = "N", .fallback = "4", .min = 1,
		.max = 256, .help = "handler threads, each with a database connection"),
	SETTING("diagnoses", TEXT, struct config, diagnoses, .value = "FILE",
		.help = "the site's own known failures, read at start-up"),
	SETTING("max-job-file", SIZE, struct config, jobfile.size, .value = "SIZE",
		.fallback = "1M", .min = 1, .max = 64 * MIB, .help = "the largest job file"),
	SETTING("max-job-file-depth", COUNT, struct config, jobfile.doc.depth, .value = "N",
		.fallback = "64", .min = 1, .max = 1000, .help = "the deepest nesting in one"),
	SETTING("max-job-file-expanded", SIZE, struct config, jobfile.doc.expanded_size,
		.value = "SIZE", .fallback = "8M", .min = 1, .max = 64 * MIB,
		.help = "its size with aliases and params expanded"),
	SETTING("max-jobs", COUNT, struct config, jobfile.jobs, .value = "N", .fallback = "10000",
		.min = 1, .help = "the most jobs in one run"),
	{ 0 },
};

const struct usage server_usage = {
	.synopsis = "kiln-server --data DIR [OPTION]...",
	.about = "Serves Kiln's API and dashboard.",
	.settings = settings,
};
