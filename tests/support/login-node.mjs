// A farm whose one agent sits on the login node of a simulated PJM site.
import { after, before } from "node:test";
import { withFarm } from "./farm.mjs";
import { Pjm } from "./pjm.mjs";

export function withPjm(title, { site, flags = [], concurrency }, body) {
	withFarm(title, { agents: {}, concurrency }, (farm) => {
		const pjm = new Pjm({ queues: ["small", "large"], killDelay: 500, ...site });
		const startAgent = () => farm.startAgent("login", ["--batch=pjm", "--batch-poll=0.1", ...flags], pjm.env);
		before(() => pjm.start().then(startAgent));
		after(() => pjm.stop());
		body(farm, pjm, async (meanwhile) => {
			await farm.agents.at(-1).stop("SIGKILL");
			await meanwhile();
			await startAgent();
		});
	});
}
