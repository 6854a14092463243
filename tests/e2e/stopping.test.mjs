import assert from "node:assert/strict";
import { it } from "node:test";
import { withFarm } from "../support/farm.mjs";
import { isAlive } from "../support/programs.mjs";

const escapee = (prelude = "") =>
	`(setsid env -i /bin/sh -c '${prelude} echo pid $$; exec /bin/sleep 600' &)`;

withFarm("cancelling and time limits", { agents: { w1: ["--slots=6"] }, concurrency: true }, (farm) => {
	async function cancelOnceStarted(script) {
		const run = await farm.submit({ steps: [script, "true"] });
		const [, pid] = await farm.untilLog(run.jobs[0], /^pid (\d+)/m);
		assert.ok(isAlive(pid));
		await farm.ok("POST", `/runs/${run.id}/cancel`);
		const done = await farm.finish(run);
		assert.deepEqual([done.verdict, isAlive(pid)], ["cancelled", false]);
		assert.deepEqual(
			done.job.steps.map((step) => step.verdict),
			["cancelled", "skipped"],
		);
		return done;
	}

	it("ends a double-forked process in a session of its own", () =>
		cancelOnceStarted(`${escapee()}; sleep 600`));

	it("kills one that ignores TERM", () => cancelOnceStarted(`${escapee('trap "" TERM;')}; sleep 600`));

	it("lets a step clean up, and does not take its status 0 for a pass", async () => {
		const { log } = await cancelOnceStarted("trap 'echo tidy; exit 0' TERM; echo pid $$; sleep 600 & wait");
		assert.match(log, /^tidy$/m);
	});

	it("fails a step or a job that runs past its limit", async () => {
		const { log } = await farm.expect(
			"failed",
			{ steps: [{ run: `${escapee()}; sleep 600`, timeout: "2s" }] },
			/time limit of 2s/,
		);
		assert.ok(!isAlive(/^pid (\d+)/m.exec(log)?.[1]));
		await farm.expect("failed", { timeout: 1, steps: ["yes >/dev/null"] }, /job ran past its time limit/);
	});

	it("leaves a finished run as it is", async () => {
		const run = await farm.expect("passed", { steps: ["true"] });
		assert.equal((await farm.ok("POST", `/runs/${run.id}/cancel`)).verdict, "passed");
	});
});
