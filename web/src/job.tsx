// A job's steps and logs.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Job, Step } from "./api";
import { Artifacts } from "./artifacts";
import { Log } from "./log";
import { duration, jobTitle, Status, Table, took } from "./parts";

function StepNotes({ step }: { step: Step }): JSX.Element {
	return (
		<>
			{step.findings.every((finding) => finding.held) && <p>{step.reason}</p>}
			{step.findings.map((finding) => (
				<p key={finding.key + finding.rule} class={finding.held ? "" : "problem"}>
					{`${finding.held ? "✓" : "✕"} ${finding.key}: ${finding.rule} · ${finding.detail}${finding.stream ? ` (${finding.stream})` : ""}`}
				</p>
			))}
		</>
	);
}

function Diagnoses({ job }: { job: Job }): JSX.Element {
	return (
		<>
			{job.diagnoses.map((diagnosis) => (
				<div key={diagnosis.id} class="card advice">
					<p>
						<strong>{diagnosis.id}</strong> {diagnosis.advice}
					</p>
					<p class="quiet">
						<code>{`${diagnosis.stream}: ${diagnosis.line}`}</code>
					</p>
				</div>
			))}
		</>
	);
}

export function JobPanel({ job }: { job: Job }): JSX.Element {
	const [stream, setStream] = useState("main");
	return (
		<>
			<div class="row">
				<h2>{`Job ${job.id}: ${jobTitle(job)}`}</h2>
				{job.worker && <span class="quiet">{`attempt ${job.attempt} on ${job.worker}`}</span>}
				{job.state === "running" && job.progress && (
					<progress aria-label="Progress" value={job.progress.fraction} />
				)}
				{job.state === "running" && job.progress?.left_s && (
					<span>{`about ${duration(job.progress.left_s)} left`}</span>
				)}
			</div>
			{Object.entries(job.sources).map(([name, source]) => (
				<p
					key={name}
					class="quiet"
				>{`${name}: ${source.git} ${source.ref ?? ""} ${source.commit?.slice(0, 12) ?? ""}`}</p>
			))}
			<Diagnoses job={job} />
			<Table heads={["Step", "Status", "Evidence", "Took"]}>
				{job.steps.map((step) => (
					<tr key={step.name}>
						<td>{step.name}</td>
						<td>
							<Status of={step} />
						</td>
						<td class="quiet">
							<StepNotes step={step} />
						</td>
						<td class="tight">{step.reused ? "reused" : took(step)}</td>
					</tr>
				))}
			</Table>
			{job.id && job.attempt > 0 && <Artifacts job={job.id} />}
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
