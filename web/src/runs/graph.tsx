// A run's jobs as a graph. A job with a matrix or repeats is a grid, with a row a cell and a dot a repeat.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Job } from "../core/api";
import { groupBy, jobTitle, pairs } from "../core/format";
import { link } from "../core/route";
import { Icon } from "../ui/icon";
import { Elapsed } from "../ui/parts";
import { Mark, standing, WORDS } from "../ui/status";

type Group = [Job, ...Job[]];
type NodeProps = { jobs: Group; chosen?: number | null };

const jobLink = (job: Job) => link(`/runs/${job.run}`, { job: job.id });

function tally(jobs: Group): string {
	const verdict = jobs.some((job) => job.verdict === "failed") ? "failed" : "passed";
	return `${jobs.filter((job) => job.verdict === verdict).length} of ${jobs.length} ${verdict}`;
}

const Single = ({ jobs: [job], chosen }: NodeProps) => (
	<a
		class={`node single is-${standing(job)}`}
		data-name={job.name}
		href={jobLink(job)}
		aria-current={job.id === chosen}
	>
		<Mark is={standing({ ...job, reused: !!job.carried_from })} />
		<strong>{jobTitle(job)}</strong>
		{!job.carried_from && <Elapsed from={job.started_at} to={job.finished_at} />}
	</a>
);

const Grid = ({ jobs, chosen }: NodeProps) => (
	<div class="node grid" data-name={jobs[0].name}>
		<strong>{jobs[0].name}</strong>
		{groupBy(jobs, (job) => pairs(job.matrix)).map(([cell, repeats]) => (
			<div key={cell} class="cell">
				<span>
					{cell} {repeats[0].control && <span class="tag">control</span>}
				</span>
				<span class="dots">
					{repeats.map((job) => {
						const label = `${jobTitle(job)}: ${WORDS[standing(job)]}`;
						return (
							<a
								key={job.id}
								class={`is-${standing(job)}`}
								href={jobLink(job)}
								aria-label={label}
								title={label}
								aria-current={job.id === chosen}
							>
								<Icon name={standing(job)} />
							</a>
						);
					})}
				</span>
				<span class="muted">{repeats.length > 1 && tally(repeats)}</span>
			</div>
		))}
	</div>
);

/** Each group stands one column after the last that it needs. */
function columnsOf(groups: Map<string, Group>): Group[][] {
	const depths = new Map<string, number>();
	const depthOf = (name: string): number => {
		const needs = groups.get(name)?.[0].needs ?? [];
		const depth = depths.get(name) ?? Math.max(0, ...needs.map((need) => depthOf(need) + 1));
		depths.set(name, depth);
		return depth;
	};
	const columns: Group[][] = [];
	for (const [name, group] of groups) columns[depthOf(name)] = [...(columns[depthOf(name)] ?? []), group];
	return columns.filter(Boolean);
}

/** An edge that skips a column goes over the top, so that it never seems to leave a node in between. */
function edge(from?: HTMLElement, to?: HTMLElement): string {
	if (!from || !to) return "";
	const [x, y, endX, endY] = [
		from.offsetLeft + from.offsetWidth,
		from.offsetTop + 20,
		to.offsetLeft,
		to.offsetTop + 20,
	];
	const over = endX - x > 60 ? `C${x + 24} ${y} ${x + 12} 7 ${x + 40} 7H${endX - 44}` : "";
	return `M${x} ${y}${over}C${endX - 20} ${over ? 7 : y} ${endX - 30} ${endY} ${endX - 1} ${endY}m-5-4l5 4-5 4`;
}

function edgesOf(graph: HTMLElement, groups: Map<string, Group>): string {
	const nodes = new Map(
		[...graph.querySelectorAll<HTMLElement>(".node")].map((node) => [node.dataset.name, node]),
	);
	return [...groups]
		.flatMap(([name, [job]]) => job.needs.map((need) => edge(nodes.get(need), nodes.get(name))))
		.join("");
}

export function Graph({ jobs, chosen }: { jobs: Job[]; chosen?: number | null }) {
	const groups = new Map(groupBy(jobs, (job) => job.name));
	const graph = useRef<HTMLDivElement>(null);
	const [edges, setEdges] = useState("");
	useLayoutEffect(() => {
		const resizes = new ResizeObserver(() => graph.current && setEdges(edgesOf(graph.current, groups)));
		for (const column of graph.current?.querySelectorAll(".column") ?? []) resizes.observe(column);
		return () => resizes.disconnect();
	}, [jobs]);
	return (
		<nav class="card graph" aria-label="Jobs">
			<div ref={graph}>
				<svg aria-hidden="true">
					<path d={edges} />
				</svg>
				{columnsOf(groups).map((column) => (
					<div key={column[0]?.[0].name} class="column">
						{column.map((group) => {
							const Node = group.length > 1 ? Grid : Single;
							return <Node key={group[0].name} jobs={group} chosen={chosen} />;
						})}
					</div>
				))}
			</div>
		</nav>
	);
}
