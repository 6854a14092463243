import assert from "node:assert/strict";
import { it } from "node:test";
import { withFarm } from "../support/farm.mjs";

withFarm("followed files", { concurrency: 4 }, (farm) => {
	const changes = {
		truncated: "echo two > d/a.log",
		"rewritten at greater length": "echo two and more > d/a.log",
		replaced: "echo two > new; mv new d/a.log",
		"removed with its folder": "rm -r d; mkdir d; echo two > d/a.log",
	};

	for (const [title, change] of Object.entries(changes))
		it(`follows one that appears late and is ${title}`, async () => {
			const gate = farm.gate();
			const run = await farm.submit({
				steps: [{ run: `mkdir d; echo first > d/a.log; ${gate.wait}; ${change}`, logs: "**/*.log" }],
			});
			await farm.untilRun(run, (now) => now.jobs[0].streams.includes("d/a.log"));
			await farm.untilLog(run.jobs[0], /first/, "?stream=d/a.log");
			gate.open();
			const { job, verdict } = await farm.finish(run);
			assert.equal(verdict, "passed");
			assert.match(await farm.log(job, "?stream=d/a.log"), /^first\ntwo( and more)?\n$/);
		});

	it("reads it all before the step is judged", async () => {
		await farm.expect(
			"failed",
			{ steps: [{ run: "{ seq 1500000; printf FATAL; } > a.log", logs: "a.log", forbid: "FATAL" }] },
			/a.log, line 1500001/,
		);
	});

	it("takes nothing that an earlier step left as evidence", async () => {
		const after = (run, more) => ({ steps: ["echo loss: 0.1 > a.log", { run, logs: "*.log", ...more }] });
		for (const run of ["true", "touch a.log", "mv a.log b.log"])
			await farm.expect("failed", after(run), /0 of 1 files.*earlier run/);
		await farm.expect(
			"failed",
			after("echo more >> a.log", { check: "loss.last < 1" }),
			/no stream has loss/,
		);
		await farm.expect("passed", after("echo loss: 0.1 > a.log", { check: "loss.count == 1" }));
	});

	it("keeps odd files apart from Kiln's own streams", async () => {
		const run = "mkdir dir; mkfifo fifo; echo a > main; echo b > 'é &?'; echo c > $'\\xff'";
		const { job } = await farm.expect("passed", { steps: [{ run, logs: "*" }] });
		assert.deepEqual(job.streams.sort(), ["./main", "main", "é &?", "\ufffd"]);
		assert.equal(await farm.log(job, `?stream=${encodeURIComponent("é &?")}`), "b\n");
	});

	it("refuses more streams than the limit", () =>
		farm.expect("failed", { steps: [{ run: "touch {1..450}.log", logs: "*.log" }] }, /limit of 400 streams/));
});
