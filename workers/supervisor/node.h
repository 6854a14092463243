/* The files through which a batch step's node is told what to do, and says how that went. */
#pragma once

#include "workers/batch/ticket.h"
#include "workers/supervisor/script.h"

#define NODE_OUTPUT "output"

/* Writes the step's files into the ticket's folder, and gives the command that submits them. */
int node_prepare(struct arena *arena, const struct supervisor *supervisor,
		 const struct script_request *request, const struct ticket *ticket,
		 struct script *script, struct texts *command, struct error *err);
/* Where the job is submitted from. */
const char *node_dir(struct arena *arena, const struct supervisor *supervisor,
		     const struct step_plan *step);
/* The glob of the files that the scheduler gives MPI ranks, or NULL. */
const char *node_rank_files(struct arena *arena, const struct supervisor *supervisor,
			    const struct step_plan *step, const struct batch_system *system,
			    const char *id);
/* Removes the file that has the secrets. */
void node_forget(const struct ticket *ticket);

struct exit_record {
	int exit_code;
	const char *signal; /* that the job's script got, such as XCPU; or NULL */
	bool output_lost;
	const char *awaited; /* a file that the node wrote, and that does not show whole here yet */
};

/* False until the node has written all of it. */
bool node_read_exit(struct arena *arena, const struct supervisor *supervisor,
		    const struct ticket *ticket, struct exit_record *record);
