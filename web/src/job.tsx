// A job's steps and logs.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Job } from "./api";
import { Log } from "./log";
import { jobTitle, Status, Table, took } from "./parts";

export function JobPanel({ job }: { job: Job }): JSX.Element {
	const [stream, setStream] = useState("main");
	return (
		<>
			<div class="row">
				<h2>{`Job ${job.id}: ${jobTitle(job)}`}</h2>
				{job.worker && <span class="quiet">{`attempt ${job.attempt} on ${job.worker}`}</span>}
			</div>
			<Table heads={["Step", "Status", "Reason", "Took"]}>
				{job.steps.map((step) => (
					<tr key={step.name}>
						<td>{step.name}</td>
						<td>
							<Status of={step} />
						</td>
						<td class="quiet">{step.reason}</td>
						<td class="tight">{took(step)}</td>
					</tr>
				))}
			</Table>
			{job.streams.length > 1 && (
				<div class="row">
					{job.streams.map((name) => (
						<button key={name} type="button" aria-pressed={name === stream} onClick={() => setStream(name)}>
							{name}
						</button>
					))}
				</div>
			)}
			{job.id && job.attempt > 0 && <Log job={job.id} attempt={job.attempt} stream={stream} />}
		</>
	);
}
