import assert from "node:assert/strict";
import { it } from "node:test";
import { ended, joinWorker, report } from "../api/worker.mjs";
import { withFarm } from "../support/farm.mjs";
import { until } from "../support/programs.mjs";

withFarm("the kiln command", {}, (farm) => {
	const kiln = (args, options) => farm.kiln(args, options).done;

	it("prints the log, and exits with the verdict's status", async () => {
		const file = farm.write("job.yml", 'params: {CODE: 0, SAY: ""}\nsteps: [echo "$SAY"; exit $CODE]');
		const good = await kiln(["run", file, "-p", "SAY=a&b=c, d+e"]);
		assert.deepEqual([good.status, /^a&b=c, d\+e$/m.test(good.stdout)], [0, true]);
		const bad = await kiln(["run", file, "-p", "CODE=9"]);
		assert.equal(bad.status, 1);
		assert.match(bad.stderr, /exited with status 9/);
	});

	it("exits 2 for a bad request, and names the cause", async () => {
		for (const [args, options, pattern] of [
			[["run", "-"], { input: "stepz: [ls]" }, /line 1.*'steps'/],
			[["run", farm.path("absent.yml")], {}, /absent.yml/],
			[["run", "-"], { input: "steps: [ls]", env: { KILN_TOKEN: "wrong" } }, /token/],
			[["logs", "999"], {}, /no run 999/],
			[["logs", "1", "--folow"], {}, /follow/],
			[["cancle", "1"], {}, /'cancel'/],
		]) {
			const result = await kiln(args, options);
			assert.equal(result.status, 2, result.stderr);
			assert.match(result.stderr, pattern);
		}
	});

	it("takes its settings from a file as people save it", async () => {
		const config = farm.write(
			"kiln.conf",
			`\ufeff# the lab\r\nurl = ${farm.url}/ \r\n\r\ntoken=${farm.token}\r\n`,
		);
		const env = { KILN_URL: undefined, KILN_TOKEN: undefined, KILN_CONFIG: config };
		assert.equal((await kiln(["run", "-"], { input: "steps: [ls]", env })).status, 0);
	});

	it("says why a job waits, and exits 5 when it is cancelled", async () => {
		const runner = farm.kiln(["run", "-"], { input: "requires: {arch: vax}\nsteps: [ls]" });
		await until("it explains", () => runner.stderr.includes("no worker has arch=vax"));
		assert.match((await kiln(["cancel", /run (\d+)/.exec(runner.stderr)[1]])).stdout, /cancelled/);
		assert.equal((await runner.done).status, 5);
	});

	it("leaves the run going on Ctrl-C", async () => {
		const gate = farm.gate();
		const runner = farm.kiln(["run", "-"], { input: JSON.stringify({ steps: [`echo up; ${gate.wait}`] }) });
		await until("the job is up", () => runner.stdout.includes("up\n"));
		assert.equal(await runner.stop("SIGINT"), "SIGINT");
		gate.open();
		const [, id] = /kiln cancel (\d+)/.exec((await runner.done).stderr);
		assert.equal((await farm.finish({ id })).verdict, "passed");
	});

	it("shows a job's warnings, and why a worker or a card is not to be had", async () => {
		const devices = [{ kind: "cuda", id: 0, model: "V100", healthy: true, outside: "3 GiB in use" }];
		const { send, hello } = await joinWorker(farm, "odd", { devices });
		const runner = farm.kiln(["run", "-"], { input: "requires: {name: odd}\nsteps: [ls]" });
		const offer = await until("it has an offer", async () => (await send("/poll")).offers[0]);
		await send(`/attempts/${offer.id}/accept`);
		await send(
			`/attempts/${offer.id}/report`,
			report({ ...ended("passed"), warnings: ["the card was shared"] }),
		);
		assert.match((await runner.done).stderr, /^ {2}warning: the card was shared$/m);
		await send("/condition", { ...hello, trouble: "its disk is full" });
		assert.match((await kiln(["workers"])).stdout, /^odd .*; its disk is full\n.*V100.*; 3 GiB in use$/m);
	});

	it("detaches, and prints one job's log later", async () => {
		const input = "jobs: {a: {steps: [echo from a]}, b: {steps: [echo from b]}}";
		const id = (await kiln(["run", "--detach", "-"], { input })).stdout.trim();
		await farm.finish({ id });
		assert.equal((await kiln(["logs", id, "--job=b", "--step=step-1"])).stdout, "from b\n");
		assert.match((await kiln(["logs", id])).stdout, /from a[\s\S]*from b/);
	});
});
