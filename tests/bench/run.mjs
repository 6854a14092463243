// `make bench`: each benchmark gets a new farm. docs/performance.md gives the figures and methods.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { Farm } from "../support/farm.mjs";
import { Repository } from "../support/git.mjs";
import { compilerOutput, peakMemory, quantile, report, timed } from "./measure.mjs";

const benchmarks = {
	async latency(farm) {
		const times = [];
		for (let n = 0; n < 300; n++) {
			const options = { body: "steps: ['true']", headers: { "Idempotency-Key": `${n}` } };
			const gate = async () => assert.equal((await farm.open("POST", "/gate", options)).status, 200);
			times.push(1000 * (await timed(gate)));
		}
		report("`true`, from request to verdict: median", quantile(times, 0.5), "ms", { under: 50 });
		report("`true`, from request to verdict: 99th percentile", quantile(times, 0.99), "ms", { under: 50 });
	},

	async log(farm) {
		const file = farm.write("output", compilerOutput());
		let run = await farm.submit({
			steps: [`for i in $(seq 200); do cat ${file}; done | head -c 100000000 || true`],
		});
		const write = await timed(async () => (run = await farm.get(`/runs/${run.id}?wait=300`)));
		const download = farm.curl(
			`/jobs/${run.jobs[0].id}/log?step=step-1`,
			"-o",
			"/dev/null",
			"-w",
			"%{size_download}",
		);
		const read = await timed(() => download.done);
		assert.deepEqual([run.verdict, download.stdout], ["passed", "100000000"]);
		report("100 MB log: stored at", 100 / write, "MB/s");
		report("100 MB log: read at", 100 / read, "MB/s");
		report("100 MB log: the server's peak memory", peakMemory(farm.server), "MiB", { under: 64 });
		report("100 MB log: the agent's peak memory", peakMemory(farm.agents[0]), "MiB");
	},

	async reuse(farm) {
		const steps = [1, 2, 3, 4, 5, 6, 7].map((n) => ({ run: `touch out${n}`, makes: `out${n}`, reuse: true }));
		const file = {
			workspace: "seven",
			sources: { src: { git: new Repository(farm, "a", { f: "" }).path } },
			steps,
		};
		const times = [];
		for (let n = 0; n < 21; n++) times.push(1000 * (await timed(() => farm.expect("passed", file))));
		report("seven reused steps and a source: median", quantile(times.slice(1), 0.5), "ms", { under: 1000 });
	},

	async evidence(farm) {
		const log = farm.write("output", compilerOutput().repeat(300));
		const job = farm.write("job.yml", "steps: [make]");
		const times = [];
		for (let n = 0; n < 5; n++)
			times.push(
				await timed(async () =>
					assert.match(
						(await farm.kiln(["check", job, "--log", log]).done).stdout,
						/^progress: .*\npassed\n$/,
					),
				),
			);
		report(
			"evidence read from compiler output, on one core",
			statSync(log).size / 1e6 / quantile(times, 0.5),
			"MB/s",
			{ over: 300 },
		);
	},

	async artifact(farm) {
		const second = await farm.startAgent("w2", ["--label=side=b"]);
		const fill =
			"openssl enc -aes-128-ctr -K 00 -iv 00 -in /dev/zero 2>/dev/null | head -c 2G > big || true; sha256sum big > sum";
		const { id } = await farm.submit({
			jobs: {
				make: { requires: { side: "a" }, steps: [{ run: fill, publish: ["big", "sum"] }] },
				use: {
					requires: { side: "b" },
					needs: "make",
					steps: ["cd $KILN_INPUTS/make; [ $(stat -c %s big) = 2147483648 ]; sha256sum -c sum"],
				},
			},
		});
		const run = await farm.get(`/runs/${id}?wait=900`);
		assert.equal(run.verdict, "passed", run.reason);
		const [made, used] = run.jobs.map((job) => job.steps[0]);
		report(
			"2 GiB artifact: from one job's step to the next's",
			(Date.parse(used.started_at) - Date.parse(made.finished_at)) / 1000,
			"s",
		);
		report("2 GiB artifact: the server's peak memory", peakMemory(farm.server), "MiB", { under: 64 });
		report(
			"2 GiB artifact: the agents' peak memory",
			Math.max(...[farm.agents[0], second].map(peakMemory)),
			"MiB",
			{ under: 64 },
		);
	},
};

for (const [name, benchmark] of Object.entries(benchmarks)) {
	if (!name.includes(process.argv[2] ?? "")) continue;
	const farm = new Farm();
	try {
		await farm.startServer(["--allow-local-git"]);
		await farm.startAgent("w1", ["--slots=4", "--label=side=a"]);
		await benchmark(farm);
	} finally {
		await farm.stop();
	}
}
