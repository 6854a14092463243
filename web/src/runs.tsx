// The list of runs.
import type { JSX } from "preact";
import type { Page, Run } from "./api";
import { useLive } from "./live";
import { Problem, Status, Table, took, when } from "./parts";

export function Runs({ cursor }: { cursor: string | undefined }): JSX.Element {
	const path = `/runs?limit=50${cursor ? `&cursor=${cursor}` : ""}`;
	const { value: page, problem } = useLive<Page<Run>>(path, (hint) => hint.kind !== "job");
	return (
		<>
			<h1>Runs</h1>
			<Problem text={problem} />
			<Table heads={["Run", "Status", "Reason", "User", "Submitted", "Took"]}>
				{page?.items.map((run) => (
					<tr key={run.id}>
						<td>
							<a href={`#/runs/${run.id}`}>{`${run.id} ${run.name}`}</a>
						</td>
						<td>
							<Status of={run} />
						</td>
						<td class="quiet">{run.reason}</td>
						<td>{run.user}</td>
						<td class="tight">{when(run.created_at)}</td>
						<td class="tight">{took(run)}</td>
					</tr>
				))}
			</Table>
			{page?.items.length === 0 && <p class="quiet">No runs yet. Submit one with `kiln run job.yml`.</p>}
			{page?.next && <a href={`#/before/${page.next}`}>Older runs</a>}
		</>
	);
}
