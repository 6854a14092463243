import assert from "node:assert/strict";
import { it } from "node:test";
import { withFarm } from "../support/farm.mjs";

const bomb = ["a0: &a0 [xxxxxxxxxxxxxxxx]"]
	.concat([1, 2, 3, 4, 5, 6, 7, 8].map((n) => `a${n}: &a${n} [${Array(9).fill(`*a${n - 1}`)}]`))
	.join("\n");

const badFiles = [
	["broken YAML", "name: x\nsteps: [ls\n", /line \d/],
	["broken JSON", '{"name": "x",\n "steps": [ls]}', /line 2/, 2],
	["an unknown key", "steps:\n  - run: ls\n    timout: 4h\n", /'timout'.*'timeout'/, 3],
	["a duplicate key", "name: a\nsteps: [ls]\nname: b\n", /'name'/, 3],
	["a duplicate JSON key", '{"steps": ["ls"],\n"steps": ["ls"]}', /steps/, 2],
	["a wrong type", "steps: [ls]\nenv: [A]\n", /env: expected a map/, 2],
	["an unquoted range", "steps: [ls]\nrequires:\n  rocm: >=5\n", /quote/, 3],
	["a file outside the workspace", "steps: [ls]\nfiles: {a/../../b: x}\n", /leads outside/, 2],
	["an absolute dir", "steps:\n  - {run: ls, dir: /etc}\n", /absolute/, 2],
	["bytes that are not UTF-8", Buffer.from("steps:\n - echo \xff\n", "latin1"), /UTF-8/, 2],
	["nothing", "", /empty/],
];

withFarm("submitting", { agents: {} }, (farm) => {
	const runCount = async () => (await farm.get("/runs?limit=1000")).items.length;

	for (const [title, body, pattern, line] of badFiles)
		it(`refuses ${title}, and stores nothing`, async () => {
			const before = await runCount();
			const problem = await farm.refused(400, pattern, "POST", "/runs", { body });
			if (line) assert.equal(problem.line, line);
			assert.equal(await runCount(), before);
		});

	it("refuses what is past a limit, and names the limit", async () => {
		const large = `steps: [ls]\n#${"x".repeat(2 << 20)}`;
		await farm.refused(413, /1 ?Mi?B?/, "POST", "/runs", { body: large });
		await farm.refused(413, /limit/, "POST", "/runs", {
			body: large,
			headers: { "Transfer-Encoding": "chunked" },
		});
		await farm.refused(413, /8 ?Mi?B?/, "POST", "/runs", { body: bomb });
		await farm.refused(400, /64/, "POST", "/runs", { body: `steps: ${"[".repeat(100_000)}` });
	});

	it("makes one run of one key, also when requests race", async () => {
		const options = { body: "params: {A: 1}\nsteps: [ls]", headers: { "Idempotency-Key": "k1" } };
		const replies = await Promise.all(Array.from({ length: 12 }, () => farm.call("POST", "/runs", options)));
		assert.deepEqual(replies.map((reply) => reply.status).sort(), [...Array(11).fill(200), 201]);
		assert.equal(new Set(replies.map((reply) => reply.json.id)).size, 1);
		await farm.refused(409, /Idempotency-Key/, "POST", "/runs?param.A=2", options);
		await farm.refused(409, /Idempotency-Key/, "POST", "/runs", { ...options, body: "steps: [pwd]" });
		assert.equal(
			(await farm.call("POST", "/runs", { ...options, token: await farm.user("ann") })).status,
			201,
		);
	});

	it("shows a dry run, and stores nothing", async () => {
		const before = await runCount();
		const file = "params: {GPU: 'no'}\nsteps:\n  - ls\n  - {run: pwd, when: {GPU: 'yes'}}\n  - id\n";
		const run = await farm.submit(file, "?dry_run=1");
		assert.deepEqual(
			run.jobs[0].steps.map((step) => step.name),
			["step-1", "step-3"],
		);
		assert.equal(await runCount(), before);
	});

	it("checks params", async () => {
		const body =
			"params:\n  A: {choices: [x, y], default: x}\n  B: {pattern: '[0-9]+'}\n  C: {needs: B}\nsteps: [ls]";
		await farm.refused(400, /'AA' is not a declared/, "POST", "/runs?param.AA=1", { body });
		await farm.refused(400, /not one of x, y/, "POST", "/runs?param.A=z", { body });
		await farm.refused(400, /does not match/, "POST", "/runs?param.B=1%0A", { body });
		await farm.refused(400, /needs B/, "POST", "/runs?param.C=1", { body });
		await farm.refused(400, /NUL/, "POST", "/runs?param.C=%00", { body });
		assert.deepEqual((await farm.submit(body, "?param.B=007")).params, { A: "x", B: "007", C: "" });
	});

	it("refuses a mistaken request by name", async () => {
		await farm.refused(400, /dryrun/, "POST", "/runs?dryrun=1", { body: "steps: [ls]" });
		await farm.refused(400, /limit/, "GET", "/runs?limit=many");
		await farm.refused(404, /no run 999/, "GET", "/runs/999");
		await farm.refused(404, /no route/, "GET", "/runs/x");
		await farm.refused(405, /POST/, "PUT", "/runs");
		await farm.refused(400, /Idempotency-Key/, "POST", "/gate", { body: "steps: [ls]" });
		await farm.refused(400, /dry_run/, "POST", "/gate?dry_run=1", { body: "steps: [ls]" });
	});

	it("pages runs newest first, and jobs in order", async () => {
		const jobs = Object.fromEntries(Array.from({ length: 510 }, (_, n) => [`j${n}`, { steps: ["ls"] }]));
		const run = await farm.submit({ jobs });
		assert.equal(run.jobs.length, 500);
		assert.deepEqual(run.counts, { queued: 510 });
		const first = await farm.get(`/runs/${run.id}/jobs?limit=400&cursor=`);
		const second = await farm.get(`/runs/${run.id}/jobs?limit=400&cursor=${first.next}`);
		assert.deepEqual(
			[...first.items, ...second.items].map((job) => job.name),
			Object.keys(jobs),
		);
		assert.equal(second.next, null);
		const page = await farm.get("/runs?limit=1");
		assert.deepEqual([page.items[0].id, page.items[0].jobs], [run.id, undefined]);
		assert.ok((await farm.get(`/runs?cursor=${page.next}`)).items[0].id < run.id);
	});
});
