// Two runs side by side: what differs between them, and their charts overlaid.
import { useMemo } from "preact/hooks";
import type { Run, Schemas } from "../core/api";
import { duration, figure, jobTitle } from "../core/format";
import { about, useLive } from "../core/live";
import { here, type Route } from "../core/route";
import { Input } from "../ui/form";
import { Elapsed, Empty, Heading, Loaded, When } from "../ui/parts";
import { Badge, standing } from "../ui/status";
import { Listing } from "../ui/table";
import { Charts, useSeries } from "./metrics";

type Difference = Schemas["Difference"];

const OUTCOMES = ["verdict", "step", "metric", "seconds"];
const DIGESTS = ["job_file", "upload", "commit", "diff"];

/** No step ever takes quite the same time twice. */
const matters = ({ kind, a, b }: Difference) => kind !== "seconds" || Math.abs(Number(a) - Number(b)) >= 1;

function Value({ of, side }: { of: Difference; side: "a" | "b" }) {
	const [value, base] = [of[side], side === "b" && of.a];
	const change =
		base && typeof base === "number" && typeof value === "number"
			? Math.round((100 * (value - base)) / Math.abs(base))
			: 0;
	if (value === null) return <span class="muted">none</span>;
	if (DIGESTS.includes(of.kind)) return <code class="digest">{value}</code>;
	return (
		<>
			{of.kind === "seconds" ? duration(1000 * Number(value)) : of.kind === "metric" ? figure(value) : value}
			{change !== 0 && (
				<span class="muted">{` (${change > 0 ? "+" : "−"}${figure(Math.abs(change))}%)`}</span>
			)}
		</>
	);
}

const Side = ({ run }: { run: Run }) => (
	<div class="card padded stack">
		<h2>
			<a href={`#/runs/${run.id}`}>
				{run.name} #{run.id}
			</a>
		</h2>
		<p class="meta">
			<Badge is={standing(run)} />
			<span>{run.user}</span>
			<When at={run.created_at} />
			<Elapsed from={run.started_at} to={run.finished_at} />
		</p>
		{run.reason && <p class="muted">{run.reason}</p>}
	</div>
);

function Pair({ a, b, query }: { a: Run; b: Run; query: Route["query"] }) {
	const jobs = [...(a.jobs ?? []), ...(b.jobs ?? [])];
	const titles = [...new Set(jobs.map(jobTitle))];
	const measured = jobs.find((job) => job.steps.some((step) => step.metrics.length));
	const title = query.job ?? (measured ? jobTitle(measured) : titles[0]);
	const jobOf = (run: Run) => run.jobs?.find((job) => jobTitle(job) === title);
	const [first, second] = [useSeries(jobOf(a)).value, useSeries(jobOf(b)).value];
	const series = useMemo(
		() => [
			...(first ?? []).map((each) => ({ ...each, side: `#${a.id}`, dashed: true })),
			...(second ?? []).map((each) => ({ ...each, side: `#${b.id}` })),
		],
		[first, second],
	);
	const { value, problem } = useLive<{ differences: Difference[] }>(`/runs/${a.id}/compare/${b.id}`, {
		concerns: (hint) => about("run", a.id)(hint) || about("run", b.id)(hint),
		gap: 2000,
	});
	const own = value?.differences
		.filter(matters)
		.filter(({ job, kind }) => (job === null ? kind !== "verdict" : job === title));
	const table = (heading: string, out: boolean) => (
		<section class="differences">
			<h2>{heading}</h2>
			<Listing
				list={{ value: own?.filter(({ kind }) => OUTCOMES.includes(kind) === out), problem }}
				columns={{
					Difference: ({ kind, name }) => (
						<>
							<span class="muted">{kind === "seconds" ? "time of" : kind.replace("_", " ")}</span> {name}
						</>
					),
					[`Run ${a.id}`]: (each) => <Value of={each} side="a" />,
					[`Run ${b.id}`]: (each) => <Value of={each} side="b" />,
				}}
				empty={<Empty icon="check" title="No difference" />}
			/>
		</section>
	);
	return (
		<>
			<div class="halves">
				<Side run={a} />
				<Side run={b} />
			</div>
			{titles.length > 1 && (
				<div class="filters">
					<Input
						field={{ name: "job", label: "Job", choices: titles }}
						value={title}
						onChange={(job) => location.replace(here({ job }))}
					/>
				</div>
			)}
			{table("What went in", false)}
			{series.length > 0 && <Charts series={series} query={query} />}
			{table("What came out", true)}
		</>
	);
}

export function ComparePage({ a, b, query }: { a: number; b: number; query: Route["query"] }) {
	const first = useLive<Run>(`/runs/${a}`, { concerns: about("run", a), gap: 1000 });
	const second = useLive<Run>(`/runs/${b}`, { concerns: about("run", b), gap: 1000 });
	const value = first.value && second.value && { a: first.value, b: second.value };
	return (
		<>
			<Heading title={`Run ${a} and run ${b}`}>
				<a class="button" href={`#/compare/${b}/${a}`}>
					Swap sides
				</a>
			</Heading>
			<Loaded live={{ value, problem: first.problem ?? second.problem }}>
				{(runs) => <Pair {...runs} query={query} />}
			</Loaded>
		</>
	);
}
