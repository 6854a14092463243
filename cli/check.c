/* kiln check: a job file's rules against a saved log, with no server. */
#include "cli/cli.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/program.h"
#include "common/base/text.h"
#include "common/evidence/evidence.h"
#include "common/evidence/number.h"
#include "common/job/jobfile.h"
#include "common/job/site_failures.h"

static const struct jobfile_limits default_limits = { MIB, { 64, 8 * MIB }, 10000 };

static bool has_rules(const struct step_plan *step)
{
	const struct rules *rules = &step->rules;

	return rules->checks.count || rules->expect.count || rules->forbid.count ||
	       rules->metrics.count;
}

/* The one that is named, or else the only one with rules, or else the last. */
static const struct step_plan *choose_step(struct cli *cli, const struct run_spec *run,
					   struct error *err)
{
	const struct step_plan *chosen = NULL, *last = NULL;
	struct texts names = { 0 };

	EACH(job, run->jobs)
		EACH(step, job->plan.steps) {
			const char *name = arena_format(&cli->arena, "--job %s --step '%s'",
							job->plan.name, step->name);

			if ((cli->job && !text_equal(cli->job, job->plan.name)) ||
			    (cli->step && !text_equal(cli->step, step->name)))
				continue;
			last = step;
			if (has_rules(step) && !texts_contain(names, name)) {
				*PUSH(&cli->arena, &names) = name;
				chosen = step;
			}
		}
	if (names.count > 1)
		error_set(err, ERR_INVALID, 0, "several steps have rules; choose with %s",
			  text_join(&cli->arena, names, " or "));
	else if (!last)
		error_set(err, ERR_INVALID, 0, "the file has no such job or step");
	return names.count > 1 ? NULL : chosen ? chosen : last;
}

static int read_log(const struct cli *cli, struct scan *scan, struct error *err)
{
	static char bytes[256 * KIB];
	AUTO(fd_close)
	int fd = text_equal(cli->log, "-") ? dup(STDIN_FILENO)
					   : file_open(AT_FDCWD, cli->log, O_RDONLY, 0, err);
	ssize_t size;

	if (fd < 0)
		return -1;
	while ((size = read(fd, bytes, (size_t)MIN(cli->read_size, (int64_t)sizeof(bytes)))) > 0)
		scan_feed(scan, (struct bytes){ bytes, (size_t)size });
	scan_flush(scan);
	return size < 0 ? fail_errno(err, "cannot read %s", cli->log) : 0;
}

static int print_evidence(struct arena *arena, const struct evidence *evidence)
{
	const struct evidence_state *state = evidence_state(evidence);
	struct final_values values = evidence_final_values(evidence);
	struct findings findings = { 0 };
	bool passed = true;

	EACH(value, values)
		printf("%s: last %s, of %" PRId64 "\n", value->name, number_label(value->last).text,
		       value->count);
	if (state->progress.unit)
		printf("progress: %s\n", progress_text(arena, &state->progress));
	EACH(diagnosis, state->diagnoses)
		printf("%s (line %" PRId64 "): %s\n", diagnosis->id, diagnosis->at.line_number,
		       diagnosis->advice);
	EACH(finding, state->broken)
		*PUSH(arena, &findings) = *finding;
	evidence_judge(evidence, &findings);
	EACH(finding, findings) {
		puts(finding_text(arena, finding));
		passed &= finding->held;
	}
	puts(passed ? "passed" : "failed");
	return verdict_exit_status(passed ? VERDICT_PASSED : VERDICT_FAILED);
}

static int check(struct cli *cli, struct error *err)
{
	AUTO(buf_clear) struct buf file = { 0 };
	struct evidence_setup setup = { 0 };
	const struct step_plan *step;
	struct evidence *evidence;
	struct run_spec run;

	if (cli_read(cli->operands.items[0], &file, err) < 0 ||
	    jobfile_decode(&cli->arena, buf_bytes(&file), &(struct given_params){ cli->params },
			   &default_limits, &run, err) < 0 ||
	    (cli->diagnoses &&
	     site_failures_load(&cli->arena, cli->diagnoses, &setup.site, err) < 0))
		return -1;
	if (!cli->log)
		return puts("The job file is valid.") < 0;
	step = choose_step(cli, &run, err);
	if (!step)
		return -1;
	setup.step = step->name;
	setup.rules = &step->rules;
	evidence = evidence_new(&cli->arena, &setup, err);
	if (!evidence || read_log(cli, evidence_stream(evidence, "main", false), err) < 0)
		return -1;
	return print_evidence(&cli->arena, evidence);
}

int command_check(struct cli *cli)
{
	struct error err;
	int status = check(cli, &err);

	return status < 0 ? program_fail(EXIT_BAD_REQUEST, "%s", err.text) : status;
}
