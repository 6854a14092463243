/* kiln diff */
#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/digest.h"
#include "common/base/terminal.h"
#include "common/base/text.h"

/* Jobs that share their changes show them once. */
static int print_changes(struct cli *cli, struct error *err)
{
	json_t *jobs = remote_jobs(cli, err), *job;
	struct texts shown = { 0 };
	size_t index;

	json_array_foreach(jobs, index, job) {
		const char *sha256 = json_get_text(job, "diff_sha256");
		AUTO(buf_clear) struct buf diff = { 0 };

		if (!sha256 || texts_contain(shown, sha256))
			continue;
		*PUSH(&cli->arena, &shown) = sha256;
		if (remote_call(cli,
				&(struct call){ .path = arena_format(&cli->arena,
								     "/jobs/%" PRId64 "/diff",
								     json_get_int(job, "id")) },
				&diff, err) < 0)
			return -1;
		fprintf(stderr, "== %s\n", job_title(&cli->arena, job));
		fwrite(diff.data, 1, diff.size, stdout);
	}
	return jobs ? 0 : -1;
}

static void add_value(struct buf *line, const char *before, const json_t *value)
{
	const char *text = json_string_value(value);

	buf_add_text(line, before);
	if (text)
		terminal_add_line(line,
				  (struct bytes){ text, is_sha256(text) ? 12 : strlen(text) });
	else if (json_is_number(value))
		json_print(line, value);
	else
		buf_add_text(line, "none");
}

static int print_differences(struct cli *cli, struct error *err)
{
	const char *heading = NULL;
	json_t *reply, *row;
	int64_t a, b;
	size_t index;

	if (cli_run_operand(cli, 0, &a, err) < 0 || cli_run_operand(cli, 1, &b, err) < 0 ||
	    !(reply = remote_get(cli, &cli->arena, err, "/runs/%" PRId64 "/compare/%" PRId64, a,
				 b)))
		return -1;
	printf("Run %" PRId64 " -> run %" PRId64 "\n", a, b);
	json_array_foreach(json_object_get(reply, "differences"), index, row) {
		AUTO(buf_clear) struct buf line = { 0 };

		if (!text_equal(heading, json_get_text(row, "job"))) {
			heading = json_get_text(row, "job");
			buf_format(&line, heading ? "Job %s\n" : "%s\n",
				   heading ? heading : "The run");
		}
		add_value(&line, "  ", json_object_get(row, "kind"));
		if (json_get_text(row, "name"))
			add_value(&line, " ", json_object_get(row, "name"));
		add_value(&line, ": ", json_object_get(row, "a"));
		add_value(&line, " -> ", json_object_get(row, "b"));
		puts(line.data);
	}
	return 0;
}

int command_diff(struct cli *cli)
{
	struct error err;

	return (cli->operands.count == 1 ? print_changes : print_differences)(cli, &err) < 0
		       ? cli_fail(&err)
		       : 0;
}
