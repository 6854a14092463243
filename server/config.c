#include "server/config.h"

#include "common/base/units.h"

static int check_git(const char *url, struct error *err)
{
	AUTO(arena_clear) struct arena arena = { 0 };

	return git_policy_apply(&arena, &config.git, url, &(struct remote){ 0 }, err);
}

struct config config = { .jobfile.check_git = check_git };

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
	SETTING("allow-local-git", FLAG, struct config, git.allow_local,
		.help = "permit paths and file:// as sources"),
	SETTING("git-hosts", TEXT, struct config, git.hosts, .value = "GLOB,...",
		.help = "the only hosts that sources may come from"),
	SETTING("git-ca-file", TEXT, struct config, git.ca_file, .value = "FILE",
		.help = "the certificates to trust for https sources; by default the system's"),
	SETTING("git-rewrite", PAIRS, struct config, git.rewrites, .value = "PREFIX=NEW",
		.help = "fetch URLs that start so from elsewhere"),
	SETTING("secret-key-file", TEXT, struct config, secret_key, .value = "FILE",
		.help = "the key that seals secrets; by default DIR/secret.key"),
	SETTING("artifacts", TEXT, struct config, artifacts, .value = "DIR|URL",
		.help = "a folder, or an S3 bucket as https://HOST/BUCKET; by default DIR/blobs"),
	SETTING("s3-region", TEXT, struct config, s3_region, .value = "NAME",
		.fallback = "us-east-1", .help = "the bucket's region"),
	SETTING("s3-access-key", TEXT, struct config, s3_access_key, .value = "ID",
		.help = "the bucket's access key"),
	SETTING("s3-secret-key", TEXT, struct config, s3_secret_key, .value = "KEY",
		.help = "its secret; the variable keeps it out of the process list"),
	SETTING("hold", DURATION, struct config, hold_ms, .value = "DURATION", .fallback = "24h",
		.help = "how long the workspace of a job that did not pass is held for a resume"),
	SETTING("max-artifact", SIZE, struct config, max_artifact, .value = "SIZE",
		.fallback = "100G", .min = 1, .help = "the largest artifact"),
	SETTING("max-upload", SIZE, struct config, max_upload, .value = "SIZE", .fallback = "256M",
		.min = 1, .max = 64 * GIB,
		.help = "the largest tarball of files sent with a job file"),
	SETTING("dist", TEXT, struct config, dist, .value = "DIR",
		.help = "offer the tarballs of 'make dist' in this folder to hosts that join"),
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
