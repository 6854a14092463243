// The list of workers.
import type { JSX } from "preact";
import type { Page, Worker } from "./api";
import { Join } from "./join";
import { useLive } from "./live";
import { Problem, pairs, Status, Table } from "./parts";

export function Workers(): JSX.Element {
	const { value: page, problem } = useLive<Page<Worker>>(
		"/workers?limit=1000",
		(hint) => hint.kind !== "job",
	);
	return (
		<>
			<h1>Workers</h1>
			<Problem text={problem} />
			<Table heads={["Worker", "Status", "Slots in use", "Devices", "Facts"]}>
				{page?.items.map((worker) => (
					<tr key={worker.id}>
						<td>{worker.name}</td>
						<td>
							<Status of={{ state: worker.online ? "online" : "offline", verdict: null }} />
						</td>
						<td class="tight">{`${worker.busy} of ${worker.slots}`}</td>
						<td>
							{worker.devices.map((device) => (
								<p
									key={device.kind + device.id}
									class={device.healthy ? "tight" : "problem"}
								>{`${device.id}: ${device.model} ${device.arch ?? ""} ${device.note ?? ""}`}</p>
							))}
						</td>
						<td class="quiet">{pairs(worker.facts)}</td>
					</tr>
				))}
			</Table>
			<Join />
		</>
	);
}
