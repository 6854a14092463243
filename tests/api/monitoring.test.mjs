import assert from "node:assert/strict";
import { it } from "node:test";
import { withFarm } from "../support/farm.mjs";
import { until } from "../support/programs.mjs";
import { gpus, joinWorker } from "./worker.mjs";

withFarm("monitoring", { agents: {}, server: ["--log-format=json"] }, (farm) => {
	it("gives Prometheus the queue, the workers and the requests", async () => {
		const worker = await joinWorker(farm, "w", { slots: 1, devices: [...gpus(2), ...gpus(1, 'a"\n')] });
		const devices = { kind: "cuda", count: 1 };
		await farm.submit({ devices, steps: ["ls"] });
		await worker.end((await worker.take())[0], "failed");
		await farm.submit({ devices, repeat: 3, steps: ["ls"] });
		await worker.take();
		const { token } = await farm.ok("POST", "/tokens", { body: { scopes: ["metrics"] } });
		const lines = (await farm.get("//metrics", { token })).trimEnd().split("\n");
		for (const line of lines)
			assert.match(line, /^(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="([^"\\]|\\.)*",?)+\})? [\d.]+)$/);
		for (const line of [
			'kiln_jobs{user="admin",state="queued"} 2',
			'kiln_jobs{user="admin",state="running"} 1',
			'kiln_runs_total{verdict="failed"} 1',
			'kiln_runs_total{verdict="error"} 0',
			'kiln_worker_slots{worker="w",state="busy"} 1',
			'kiln_devices{kind="cuda",state="held"} 1',
			'kiln_devices{kind="cuda",state="free"} 1',
			'kiln_http_requests_total{method="POST",route="/api/v1/runs",status="201"} 2',
		])
			assert.ok(lines.includes(line), line);
		assert.ok(lines.some((line) => line.startsWith('kiln_device_seconds_total{user="admin",kind="cuda"}')));
	});

	it("logs changes and refusals under the id that the reply carries", async () => {
		const read = await farm.call("GET", "/me");
		const refused = await farm.call("GET", '/no%0A"route', { headers: { "X-Request-Id": "not one" } });
		await farm.submit("{params: {P: x}, steps: [ls]}", "?param.P=hush", {
			headers: { "X-Request-Id": "ci-7" },
		});
		await until("it is logged", () => /ci-7.*\n/.test(farm.server.stderr));
		const log = farm.server.stderr
			.trimEnd()
			.split("\n")
			.map((line) => JSON.parse(line));
		const about = (reply) => log.find((line) => line.id === reply.headers["x-request-id"]);
		assert.match(refused.headers["x-request-id"], /^[0-9a-f]{16}$/);
		assert.deepEqual(
			[about(read), about(refused).status, about(refused).path],
			[undefined, 404, '/api/v1/no\n"route'],
		);
		assert.deepEqual([log.at(-1).user, log.at(-1).method, log.at(-1).status], ["admin", "POST", 201]);
		assert.ok(log.some((line) => line.message.startsWith("serving")) && !farm.server.stderr.includes("hush"));
	});
});
