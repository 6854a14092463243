// A recipe's metrics over its runs: a point for each run's last value.
import { useMemo } from "preact/hooks";
import type { Page, Schemas } from "../core/api";
import { groupBy, jobTitle } from "../core/format";
import { useLive } from "../core/live";
import { rankOf } from "./metrics";
import { Plot } from "./plot";

function chartsOf(runs: Schemas["RunMetrics"][]) {
	const values = [...runs]
		.reverse()
		.flatMap((run) => run.metrics.map((metric) => ({ ...metric, run: run.id })));
	return groupBy(values, ({ name }) => name)
		.sort(([a], [b]) => rankOf(a) - rankOf(b))
		.map(([title, group]) => ({
			title,
			lines: groupBy(group, ({ job, matrix, step }) => `${jobTitle({ name: job, matrix })}: ${step}`).map(
				([label, line]) => ({ label, points: line.map(({ run, mean }) => [run, mean]) }),
			),
		}));
}

/** `version` changes when a run ends. */
export function Trend({ recipe, version }: { recipe: string; version: string }) {
	const { value } = useLive<Page<Schemas["RunMetrics"]>>(`/recipes/${encodeURIComponent(recipe)}/metrics`, {
		version,
	});
	const charts = useMemo(() => chartsOf(value?.items ?? []), [value]);
	if (!charts.length) return null;
	return (
		<section>
			<header>
				<h2>Over its runs</h2>
				<span class="muted">Each point is a run's last value. Click one to open the run.</span>
			</header>
			<div class="plots">
				{charts.map((chart) => (
					<Plot
						key={chart.title}
						{...chart}
						unit="run"
						onPick={(run) => run && location.assign(`#/runs/${run}`)}
					/>
				))}
			</div>
		</section>
	);
}
