/* kiln: the command line. This file finds the command, and reads its settings. */
#include "cli/cli.h"

#include "common/base/file.h"
#include "common/base/program.h"
#include "common/base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define FILE_SIZE_MAX (64 * MIB)

struct command {
	const char *name;
	int (*run)(struct cli *cli);
	const char *operands;
	size_t least, most;
	const char *about;
	bool offline;
};

static const struct command commands[] = {
	{ "run", command_run, "[FILE]", 0, 1,
	  "Submits a job file or a recipe, follows its log, and exits with the verdict's status." },
	{ "resume", command_resume, "RUN [FILE]", 1, 2,
	  "Runs again what did not pass, with the same commits, and perhaps a corrected file." },
	{ "recipes", command_recipes, "[NAME]", 0, 1,
	  "Lists the recipes, or shows, saves or removes one." },
	{ "logs", command_logs, "RUN", 1, 1, "Prints a run's logs." },
	{ "get", command_get, "RUN [GLOB]...", 1, SIZE_MAX,
	  "Downloads a run's artifacts, and checks them." },
	{ "diff", command_diff, "RUN [OTHER]", 1, 2,
	  "Prints what differs between two runs, or how one has changed its sources." },
	{ "why", command_why, "RUN", 1, 1,
	  "Says why each job waits, worker by worker, or why it did not pass." },
	{ "workers", command_workers, "", 0, 0, "Lists the workers and their devices." },
	{ "cancel", command_cancel, "RUN", 1, 1,
	  "Cancels a run, and waits until its processes are gone." },
	{ "pin", command_pin, "RUN", 1, 1,
	  "Keeps a run's logs, artifacts and workspaces past the farm's retention limits." },
	{ "check", command_check, "FILE", 1, 1,
	  "Checks a job file, and tries a step's rules on a saved log. Needs no server.", true },
};

static const struct setting settings[] = {
	SETTING("url", TEXT, struct cli, url, .value = "URL", .fallback = "http://127.0.0.1:8640",
		.help = "the server's address"),
	SETTING("token", TEXT, struct cli, token, .value = "TOKEN",
		.help = "your token; the variable keeps it out of the process list"),
	SETTING("token-file", TEXT, struct cli, token_file, .value = "FILE",
		.help = "a file that holds it instead"),
	SETTING("param", PAIRS, struct cli, params, .value = "NAME=VALUE", .letter = 'p',
		.commands = "run resume check", .help = "sets a param"),
	SETTING("recipe", TEXT, struct cli, recipe, .value = "NAME[@VERSION]",
		.commands = "run resume", .help = "run this in place of a file"),
	SETTING("text", FLAG, struct cli, text, .commands = "recipes",
		.help = "print its job file"),
	SETTING("save", TEXT, struct cli, save, .value = "FILE", .commands = "recipes",
		.help = "save this job file as its next version"),
	SETTING("remove", FLAG, struct cli, remove, .commands = "recipes pin",
		.help = "remove the recipe, with every version, or the pin"),
	SETTING("upload", TEXT, struct cli, upload, .value = "PATH", .commands = "run resume",
		.help = "put a folder's contents, a file, or a tarball's contents into the "
			"workspace"),
	SETTING("output", TEXT, struct cli, output, .value = "DIR", .letter = 'o', .fallback = ".",
		.commands = "get", .help = "where to put them"),
	SETTING("detach", FLAG, struct cli, detach, .letter = 'd', .commands = "run resume",
		.help = "print the run's number, and do not wait"),
	/* In a step, KILN_JOB and KILN_ATTEMPT are that step's own. */
	SETTING("job", TEXT, struct cli, job, .value = "JOB", .variable = "KILN_ONLY_JOB",
		.commands = "logs check get diff why",
		.help = "only the jobs of this name or number"),
	SETTING("attempt", COUNT, struct cli, attempt, .value = "N", .min = 1,
		.variable = "KILN_ONLY_ATTEMPT", .commands = "logs",
		.help = "this attempt, and not the latest"),
	SETTING("step", TEXT, struct cli, step, .value = "NAME", .commands = "logs check",
		.help = "only this step"),
	SETTING("stream", TEXT, struct cli, stream, .value = "NAME", .commands = "logs",
		.help = "this stream, and not main"),
	SETTING("follow", FLAG, struct cli, follow, .letter = 'f', .commands = "logs",
		.help = "go on until the job is done"),
	SETTING("force", FLAG, struct cli, force, .commands = "cancel",
		.help = "do not wait for a silent worker"),
	SETTING("reason", TEXT, struct cli, reason, .value = "TEXT", .commands = "cancel",
		.help = "why, for those who read the run later"),
	SETTING("log", TEXT, struct cli, log, .value = "SAVED", .commands = "check",
		.help = "the step's output, as a file"),
	SETTING("diagnoses", TEXT, struct cli, diagnoses, .value = "FILE", .commands = "check",
		.help = "a site's own known failures"),
	SETTING("read-size", SIZE, struct cli, read_size, .value = "SIZE", .fallback = "256K",
		.min = 1, .commands = "check", .help = "read the log in pieces of this size"),
	{ 0 },
};

int cli_fail(const struct error *err)
{
	bool farms = err->code == ERR_UNAVAILABLE || err->code == ERR_INTERNAL;

	return program_fail(farms ? verdict_exit_status(VERDICT_ERROR) : EXIT_BAD_REQUEST, "%s",
			    err->text);
}

int cli_run_operand(const struct cli *cli, size_t index, int64_t *run, struct error *err)
{
	if (!text_to_int(cli->operands.items[index], run) || *run < 1)
		return fail(err, ERR_INVALID, "'%s' is not a run's number",
			    cli->operands.items[index]);
	return 0;
}

int cli_read(const char *path, struct buf *out, struct error *err)
{
	if ((text_equal(path, "-") ? fd_read_all(STDIN_FILENO, FILE_SIZE_MAX, out, err)
				   : file_read(AT_FDCWD, path, FILE_SIZE_MAX, out, err)) == 0)
		return 0;
	err->code = ERR_INVALID;
	return -1;
}

static int overview(FILE *out, int status)
{
	fputs("Usage: kiln COMMAND [OPTION]...\n\n", out);
	for (size_t i = 0; i < LENGTH(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].about);
	fputs("\nSet KILN_URL and KILN_TOKEN first. 'kiln COMMAND --help' lists its options.\n"
	      "Exit status: 0 passed, 1 failed, 2 bad request, 3 error, 4 inconclusive, "
	      "5 cancelled.\n",
	      out);
	return status;
}

static int connect_client(struct cli *cli, struct error *err)
{
	if (cli->token_file && !(cli->token = file_read_word(&cli->arena, cli->token_file, err)))
		return -1;
	if (!cli->token)
		return fail(err, ERR_INVALID, "there is no token: set KILN_TOKEN, or --token-file");
	client_global_init();
	cli->client = client_new(text_trim(arena_text(&cli->arena, cli->url)),
				 text_trim(arena_text(&cli->arena, cli->token)), err);
	return cli->client ? 0 : -1;
}

static int perform(struct cli *cli, const struct command *command, char **args)
{
	const struct usage usage = { arena_format(&cli->arena, "kiln %s %s [OPTION]...",
						  command->name, command->operands),
				     command->about, command->name, .settings = settings };
	struct error err;
	int parsed = options_parse(&cli->arena, &usage, args, cli, &cli->operands, &err);

	if (parsed)
		return parsed < 0 ? program_fail(EXIT_BAD_REQUEST, "%s", err.text) : 0;
	if (cli->operands.count < command->least || cli->operands.count > command->most)
		return program_fail(EXIT_BAD_REQUEST, "usage: %s", usage.synopsis);
	if (!command->offline && connect_client(cli, &err) < 0)
		return program_fail(EXIT_BAD_REQUEST, "%s", err.text);
	return command->run(cli);
}

int main(int argc, char **argv)
{
	static struct cli cli;
	struct texts names = { 0 };

	program_init("kiln");
	/* So that `kiln logs 7 | head` ends quietly. libcurl's own writes never raise it. */
	signal(SIGPIPE, SIG_DFL);
	if (argc < 2)
		return overview(stderr, EXIT_BAD_REQUEST);
	if (text_equal(argv[1], "--help") || text_equal(argv[1], "-h") ||
	    text_equal(argv[1], "help"))
		return overview(stdout, 0);
	if (text_equal(argv[1], "--version"))
		return puts("kiln " KILN_VERSION) < 0;
	for (size_t i = 0; i < LENGTH(commands); i++) {
		if (text_equal(argv[1], commands[i].name))
			return perform(&cli, &commands[i], argv + 2);
		*PUSH(&cli.arena, &names) = commands[i].name;
	}
	return program_fail(EXIT_BAD_REQUEST, "unknown command '%s'; did you mean '%s'?", argv[1],
			    text_nearest(argv[1], names));
}
