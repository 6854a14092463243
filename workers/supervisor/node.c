#include "workers/supervisor/node.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "workers/supervisor/background.h"
#include "workers/supervisor/variables.h"

#define SCRIPT_SIZE_MAX (16 * MIB)
#define RECORD_SIZE_MAX (64 * MIB)
#define ENVIRONMENT "environment"

__asm__(".pushsection .rodata\nnode_text: .incbin \"workers/supervisor/node.bash\"\n.byte "
	"0\n.popsection");
extern const char node_text[];

static const char *in_folder(struct arena *arena, const struct ticket *ticket, const char *name)
{
	return arena_format(arena, "%s/%s", ticket->folder, name);
}

static const char *as_glob(struct arena *arena, const char *path)
{
	struct buf glob = { 0 };

	for (const char *at = path; *at; at++)
		buf_format(&glob, strchr("*?[", *at) ? "[%c]" : "%c", *at);
	return buf_keep(&glob, arena);
}

/* A `dir` that the step's own `setup` makes is not there yet. */
static const char *relative_dir(const struct supervisor *supervisor, const struct step_plan *step)
{
	return step->dir && !text_equal(step->dir, ".") &&
			       file_exists(supervisor->workspace_fd, step->dir)
		       ? step->dir
		       : NULL;
}

const char *node_dir(struct arena *arena, const struct supervisor *supervisor,
		     const struct step_plan *step)
{
	const char *dir = relative_dir(supervisor, step);

	return dir ? arena_format(arena, "%s/%s", supervisor->workspace, dir)
		   : supervisor->workspace;
}

const char *node_rank_files(struct arena *arena, const struct supervisor *supervisor,
			    const struct step_plan *step, const struct batch_system *system,
			    const char *id)
{
	const char *dir = relative_dir(supervisor, step);

	return system->rank_files
		       ? arena_format(arena, "%s%soutput.%s/%s", dir ? as_glob(arena, dir) : "",
				      dir ? "/" : "", id, system->rank_files)
		       : NULL;
}

/* Leaves the text without a BOM and with plain line ends. Returns whether that changed it. */
static bool tidy(struct buf *text)
{
	size_t before = text->size, size = 0;
	struct bytes rest = utf8_skip_bom(buf_bytes(text));

	for (size_t i = 0; i < rest.size; i++)
		if (rest.data[i] != '\r' || rest.data[i + 1] != '\n')
			text->data[size++] = rest.data[i];
	buf_resize(text, size);
	return size != before;
}

/* As the kernel would read its `#!` line, though the file need not be executable. */
static const char *call_of_script(struct arena *arena, const char *text, const char *path)
{
	const char *bang = text_after(text, "#!");
	char *argument =
		text_trim(arena_bytes(arena, bang ? bang : "", bang ? strcspn(bang, "\n") : 0));
	const char *program = strsep(&argument, " \t");
	struct buf call = { 0 };

	buf_add_text(&call, "exec ");
	buf_add_shell_word(&call, *program ? program : "bash");
	buf_add_char(&call, ' ');
	if (argument) {
		buf_add_shell_word(&call, text_trim(argument));
		buf_add_char(&call, ' ');
	}
	buf_add_shell_word(&call, path);
	return buf_keep(&call, arena);
}

/* Gives the text that has the directives, and makes the step's `run` a call of its `script`. */
static const char *take_script(struct arena *arena, const struct supervisor *supervisor,
			       const struct ticket *ticket, struct step_plan *step,
			       struct error *err)
{
	const char *name = step->batch.script, *path;
	AUTO(buf_clear) struct buf text = { 0 };

	if (!name)
		return step->run;
	path = arena_format(arena, "%s/%s", step->dir ? step->dir : ".", name);
	if (file_read(supervisor->workspace_fd, path, SCRIPT_SIZE_MAX, &text, err) < 0) {
		error_set(err, ERR_INVALID, 0, "step '%s' cannot read its batch script: %s",
			  step->name, err->text);
		return NULL;
	}
	path = arena_format(arena, "./%s", name);
	if (text.size && tidy(&text) &&
	    file_write(AT_FDCWD, path = in_folder(arena, ticket, "script"), buf_bytes(&text), 0600,
		       err) < 0)
		return NULL;
	step->run = call_of_script(arena, buf_text(&text), path);
	return buf_keep(&text, arena);
}

/* From the weakest to the strongest. */
static int gather_options(struct options *options, const struct ticket *ticket,
			  const struct step_plan *step, const char *text, struct error *err)
{
	const struct batch_system *system = ticket->system;

	if (options_read(options, ticket->site->defaults, err) < 0)
		return -1;
	system->request(options, &(struct batch_plan){ .walltime_ms = step->timeout_ms });
	if (options_read_script(options, system->directive, text, err) < 0 ||
	    options_read(options, ticket->site->overrides, err) < 0)
		return -1;
	if (options_read(options, step->batch.options, err) < 0)
		return fail_within(err, "%s", "batch options");
	system->request(options, &step->batch);
	system->claim(options, &ticket->setting);
	return 0;
}

static void add_variable(struct buf *text, const char *name, const char *value)
{
	buf_format(text, "kiln_%s=", name);
	buf_add_shell_word(text, value);
	buf_add_char(text, '\n');
}

static void add_array(struct buf *text, const char *name, struct texts words)
{
	buf_format(text, "kiln_%s=(", name);
	EACH(word, words) {
		buf_add_char(text, ' ');
		buf_add_shell_word(text, *word);
	}
	buf_add_text(text, " )\n");
}

static struct texts list_products(struct arena *arena, const struct supervisor *supervisor,
				  const struct script_request *request, const struct ticket *ticket)
{
	const struct step_plan *step = request->step;
	const char *ranks = node_rank_files(arena, supervisor, step, ticket->system, "%ID%");
	struct texts globs = { 0 };

	*PUSH(arena, &globs) = as_glob(arena, in_folder(arena, ticket, NODE_OUTPUT));
	*PUSH(arena, &globs) = as_glob(arena, background_notes(arena, request->stem));
	if (ranks)
		*PUSH(arena, &globs) = ranks;
	EACH(log, step->logs)
		*PUSH(arena, &globs) = log->path;
	EACH(glob, step->makes)
		*PUSH(arena, &globs) = *glob;
	EACH(glob, step->publish)
		*PUSH(arena, &globs) = *glob;
	return globs;
}

static int write_job(struct arena *arena, const struct supervisor *supervisor,
		     const struct script_request *request, const struct ticket *ticket,
		     const struct script *script, struct error *err)
{
	AUTO(buf_clear) struct buf text = { 0 };
	struct texts command = { (const char **)script->argv };

	while (script->argv[command.count])
		command.count++;
	buf_add_text(&text, "#!/bin/bash\n");
	add_variable(&text, "folder", ticket->folder);
	add_variable(&text, "workspace", supervisor->workspace);
	add_variable(&text, "notes", background_notes(arena, request->stem));
	add_variable(&text, "id_variable", ticket->system->id_variable);
	add_variable(&text, "lag", arena_format(arena, "%" PRId64, ticket->site->lag_ms / SECOND));
	add_variable(&text, "waits", request->step->stop_background ? "" : "1");
	add_variable(&text, "daemons", BUILD_DAEMONS);
	add_array(&text, "command", command);
	add_array(&text, "products", list_products(arena, supervisor, request, ticket));
	buf_add_text(&text, node_text);
	return file_write(AT_FDCWD, in_folder(arena, ticket, "job.sh"), buf_bytes(&text), 0700,
			  err);
}

int node_prepare(struct arena *arena, const struct supervisor *supervisor,
		 const struct script_request *request, const struct ticket *ticket,
		 struct script *script, struct texts *command, struct error *err)
{
	struct step_plan step = *request->step;
	const struct script_request own = { &step, request->stem };
	struct options options = { arena, ticket->system->rules };
	const char *text = take_script(arena, supervisor, ticket, &step, err);

	if (!text)
		return -1;
	if (gather_options(&options, ticket, &step, text, err) < 0)
		return fail_within(err, "step '%s'", step.name);
	*PUSH(arena, command) = ticket->system->submit;
	options_add_words(&options, command);
	*PUSH(arena, command) = in_folder(arena, ticket, "job.sh");
	if (script_prepare(arena, supervisor, &own, script, err) < 0 ||
	    write_job(arena, supervisor, &own, ticket, script, err) < 0)
		return -1;
	return file_write(AT_FDCWD, in_folder(arena, ticket, ENVIRONMENT),
			  text_bytes(variables_as_script(arena, supervisor, &own)), 0600, err);
}

void node_forget(const struct ticket *ticket)
{
	AUTO(arena_clear) struct arena arena = { 0 };

	unlink(in_folder(&arena, ticket, ENVIRONMENT));
}

/* Opening a file, and its folder, makes NFS look for changes. */
static bool shows_whole(const struct supervisor *supervisor, const char *path, int64_t size)
{
	struct error err;
	AUTO(fd_close)
	int fd = file_open(supervisor->workspace_fd, path, O_RDONLY | O_NONBLOCK, 0, &err);
	struct stat file;

	return fstatat(supervisor->workspace_fd, path, &file, 0) == 0 && file.st_size >= size;
}

/* Each item ends with a NUL: "EXIT-CODE SIGNAL OUTPUT'S-STATUS", any number of "SIZE PATH", and
 * "end". */
bool node_read_exit(struct arena *arena, const struct supervisor *supervisor,
		    const struct ticket *ticket, struct exit_record *record)
{
	static const char end[] = "\0end";
	AUTO(buf_clear) struct buf text = { 0 };
	struct texts names = { 0 }, head;
	struct error err;
	int64_t code;

	if (dir_list(arena, AT_FDCWD, ticket->folder, &names, &err) < 0 ||
	    file_read(AT_FDCWD, in_folder(arena, ticket, "exit"), RECORD_SIZE_MAX, &text, &err) <
		    0 ||
	    text.size < sizeof(end) ||
	    memcmp(text.data + text.size - sizeof(end), end, sizeof(end)) != 0)
		return false;
	head = text_split(arena, text.data, " ");
	if (head.count != 3 || !text_to_int(head.items[0], &code))
		return false;
	*record = (struct exit_record){ (int)(code & 0xff),
					text_equal(head.items[1], "none") ? NULL : head.items[1],
					!text_equal(head.items[2], "0") };
	for (size_t at = strlen(text.data) + 1; at < text.size && !record->awaited;
	     at += strlen(text.data + at) + 1) {
		char *path;
		int64_t size = strtoll(text.data + at, &path, 10);

		if (*path == ' ' && !shows_whole(supervisor, path + 1, size))
			record->awaited = arena_text(arena, path + 1);
	}
	return true;
}
