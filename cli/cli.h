/* What the commands of `kiln` share. Each returns the program's exit status. */
#pragma once

#include "common/base/buf.h"
#include "common/base/json.h"
#include "common/base/options.h"
#include "common/client/client.h"
#include "common/job/verdict.h"

struct cli {
	const char *url;
	const char *token;
	const char *token_file;
	struct pairs params;
	const char *recipe;
	const char *save;
	bool text, remove;
	bool detach;
	const char *job;
	const char *step;
	const char *stream;
	int64_t attempt;
	bool follow;
	bool force;
	const char *reason;
	const char *log;
	const char *upload;
	const char *output;
	const char *diagnoses;
	int64_t read_size;

	struct arena arena;
	struct texts operands;
	struct client *client;
	bool reached; /* the server has answered once, so an outage is worth waiting out */
};

int command_run(struct cli *cli);
int command_logs(struct cli *cli);
int command_cancel(struct cli *cli);
int command_check(struct cli *cli);
int command_resume(struct cli *cli);
int command_get(struct cli *cli);
int command_diff(struct cli *cli);
int command_why(struct cli *cli);
int command_recipes(struct cli *cli);
int command_pin(struct cli *cli);
int command_workers(struct cli *cli);

/* Prints the error, and gives the exit status that suits it. */
int cli_fail(const struct error *err);
/* An operand, as a run's number. */
int cli_run_operand(const struct cli *cli, size_t index, int64_t *run, struct error *err);
/* The whole of a file, or of standard input for "-". */
int cli_read(const char *path, struct buf *out, struct error *err);

/* Calls to the server. Each is tried again while the server cannot be reached. */
int remote_call(struct cli *cli, const struct call *call, struct buf *reply, struct error *err);
json_t *remote_json(struct cli *cli, struct arena *arena, const struct call *call,
		    struct error *err);
json_t *remote_get(struct cli *cli, struct arena *arena, struct error *err, const char *format, ...)
	PRINTF(4, 5);
/* The items of every page of a list. */
json_t *remote_list(struct cli *cli, struct arena *arena, const char *path, struct error *err);

/* The jobs of the run that the first operand names, or those of them that --job does. */
json_t *remote_jobs(struct cli *cli, struct error *err);

/* Ready to use when zeroed. */
struct outage {
	int64_t since;
};

/* Pauses after a failed call. False when the call is not worth another try. */
bool outage_wait(struct cli *cli, struct outage *outage, const struct error *err);

/* Prints a job's log as the settings say, to its end if they say to follow. */
int follow_job(struct cli *cli, int64_t id, struct error *err);
/* Follows each of the run's jobs in turn. Returns the run's exit status. */
int follow_run(struct cli *cli, int64_t run);
/* A job's name with its matrix values and repeat. */
const char *job_title(struct arena *arena, const json_t *job);
