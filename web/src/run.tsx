// One run, and one of its jobs.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call, type Job, messageOf, type Run } from "./api";
import { JobPanel } from "./job";
import { useLive } from "./live";
import { jobTitle, Problem, pairs, Status, Table, took, when } from "./parts";

function Jobs({ jobs }: { jobs: Job[] }): JSX.Element {
	return (
		<Table heads={["Job", "Status", "Reason", "Worker", "Took"]}>
			{jobs.map((job) => (
				<tr key={job.id}>
					<td>
						<a href={`#/runs/${job.run}/jobs/${job.id}`}>{jobTitle(job)}</a>
					</td>
					<td>
						<Status of={job} />
					</td>
					<td class="quiet">
						{job.fault_shown ? `Showed the fault, as a control should: ${job.reason}` : job.reason}
					</td>
					<td>{job.worker}</td>
					<td class="tight">{took(job)}</td>
				</tr>
			))}
		</Table>
	);
}

export function RunPage(props: { id: number; job: number | undefined }): JSX.Element {
	const { value: run, problem } = useLive<Run>(
		`/runs/${props.id}`,
		(hint) => hint.kind === "workers" || (hint.kind === "run" && hint.id === props.id),
	);
	const [refusal, setRefusal] = useState<string>();
	if (!run) return <Problem text={problem} />;

	const cancel = (): void => {
		if (confirm(`Cancel run ${run.id}?`))
			call(`/runs/${run.id}/cancel`, { method: "POST" }).catch((error) => setRefusal(messageOf(error)));
	};
	const resume = (): void => {
		call(`/runs/${run.id}/resume`, { method: "POST" })
			.then((reply): Promise<Run> => reply.json())
			.then(
				(next) => location.assign(`#/runs/${next.id}`),
				(error) => setRefusal(messageOf(error)),
			);
	};
	const jobs = run.jobs ?? [];
	const shown =
		jobs.find((job) => job.id === props.job) ??
		jobs.find(
			(job) =>
				run.verdict !== "passed" &&
				!job.fault_shown &&
				job.state === run.state &&
				job.verdict === run.verdict,
		) ??
		jobs[0];
	return (
		<>
			<div class="row">
				<h1>{`Run ${run.id}: ${run.name}`}</h1>
				<Status of={run} />
				{run.state !== "done" && (
					<button class="far" type="button" onClick={cancel}>
						Cancel
					</button>
				)}
				{run.state === "done" && run.verdict !== "passed" && (
					<button class="far" type="button" onClick={resume}>
						Resume
					</button>
				)}
			</div>
			<Problem text={refusal ?? problem} />
			{run.reason && <p>{run.reason}</p>}
			<p class="quiet">
				{[run.user, when(run.created_at), took(run), pairs(run.params)].filter(Boolean).join(" · ")}
			</p>
			{jobs.length > 1 && <Jobs jobs={jobs} />}
			{shown && <JobPanel key={shown.id} job={shown} />}
		</>
	);
}
