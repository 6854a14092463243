// What a job has published.
import type { JSX } from "preact";
import type { Artifact, Page } from "./api";
import { useLive } from "./live";
import { Table } from "./parts";

const SHOWN = 20;

function size(bytes: number): string {
	const power = Math.min(4, Math.floor(Math.log2(bytes || 1) / 10));
	return `${(bytes / 1024 ** power).toFixed(power && 1)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function Artifacts({ job }: { job: number }): JSX.Element | null {
	const page = useLive<Page<Artifact>>(
		`/jobs/${job}/artifacts?limit=${SHOWN}`,
		(hint) => hint.kind === "job" && hint.id === job,
	).value;
	if (!page?.items.length) return null;
	return (
		<>
			<Table heads={["Artifact", "Size", "SHA-256"]}>
				{page.items.map((artifact) => (
					<tr key={artifact.id}>
						<td>{artifact.link ? `${artifact.path} → ${artifact.link}` : artifact.path}</td>
						<td class="tight">{artifact.link ? "" : size(artifact.size)}</td>
						<td class="quiet" title={artifact.sha256 ?? ""}>
							{artifact.sha256?.slice(0, 16)}
						</td>
					</tr>
				))}
			</Table>
			<p class="quiet">{`${page.next ? `These are the first ${SHOWN}. ` : ""}The command \`kiln get\` downloads them.`}</p>
		</>
	);
}
