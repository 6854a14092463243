// Small pieces that several pages show.
import type { JSX } from "preact";
import type { Job } from "./api";

const MARKS: Record<string, string> = { passed: "✓", failed: "✕", error: "!", running: "●", queued: "○" };

export function Status({ of }: { of: { state: string; verdict: string | null } }): JSX.Element {
	const word = of.verdict ?? of.state;
	return (
		<span class={`status ${word}`}>
			<span aria-hidden="true">{MARKS[word] ?? "–"} </span>
			{word}
		</span>
	);
}

export function Problem({ text }: { text: string | undefined }): JSX.Element | null {
	return text ? (
		<p class="problem" role="alert">
			{text}
		</p>
	) : null;
}

export function Table(props: { heads: string[]; children: JSX.Element[] | undefined }): JSX.Element {
	return (
		<div class="card">
			<table>
				<thead>
					<tr>
						{props.heads.map((head) => (
							<th key={head}>{head}</th>
						))}
					</tr>
				</thead>
				<tbody>{props.children}</tbody>
			</table>
		</div>
	);
}

export function duration(seconds: number): string {
	if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
	if (seconds < 60) return `${seconds.toFixed(1)} s`;
	if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
	return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

export function took(of: { started_at: string | null; finished_at: string | null }): string {
	if (!of.started_at || !of.finished_at) return "";
	return duration((Date.parse(of.finished_at) - Date.parse(of.started_at)) / 1000);
}

export const when = (time: string | null): string => (time ? new Date(time).toLocaleString() : "");

export const pairs = (values: Record<string, string>): string =>
	Object.entries(values)
		.map(([name, value]) => `${name}=${value}`)
		.join(" ");

export const jobTitle = (job: Job): string =>
	`${job.name} ${pairs(job.matrix)}${job.repeat > 1 ? ` #${job.repeat}` : ""}`.trim();
