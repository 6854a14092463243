// The time that each person has used, by kind of device.
import { apiUrl, type Schemas, withQuery } from "../core/api";
import { duration, whole } from "../core/format";
import { about, useLive } from "../core/live";
import { here, type Route } from "../core/route";
import { Icon } from "../ui/icon";
import { Empty, Heading, Meter, Tabs } from "../ui/parts";
import { Listing } from "../ui/table";

const PERIODS = { "1d": "Day", "7d": "Week", "30d": "30 days", "365d": "Year" };

export function Usage({ query: { since = "30d" } }: Pick<Route, "query">) {
	const { value, problem } = useLive<{ items: Schemas["Usage"][] }>(withQuery("/usage", { since }), {
		concerns: about("workers"),
	});
	const items = value && [...value.items].sort((a, b) => b.seconds - a.seconds);
	return (
		<>
			<Heading title="Usage" note="A job's time counts once for each device that it holds.">
				<a class="button" href={apiUrl(withQuery("/usage.csv", { since }))} download="usage.csv">
					<Icon name="download" />
					CSV
				</a>
			</Heading>
			<Tabs
				kind="pills"
				label="Period"
				tabs={Object.entries(PERIODS).map(([each, label]) => ({
					href: here({ since: each }),
					label,
					current: each === since,
				}))}
			/>
			<Listing
				list={{ value: items, problem }}
				columns={{
					User: ({ user }) => <strong>{user}</strong>,
					Kind: ({ kind }) => kind,
					Attempts: ({ attempts }) => whole(attempts),
					Time: ({ seconds }) => (
						<span class="progress inline">
							<Meter fraction={seconds / (items?.[0]?.seconds || 1)} label="Beside the greatest" />
							{seconds < 3600 ? duration(seconds * 1000) : `${whole(Math.round(seconds / 360) / 10)} h`}
						</span>
					),
				}}
				empty={<Empty icon="chart" title="Nothing ran in this period" />}
			/>
		</>
	);
}
