import assert from "node:assert/strict";
import { createCipheriv } from "node:crypto";
import { it } from "node:test";
import { withFarm } from "../support/farm.mjs";
import { until } from "../support/programs.mjs";

withFarm("logs, events and the gate", {}, (farm) => {
	it("keeps every byte", async () => {
		const noise = createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(
			Buffer.alloc(3 << 20),
		);
		const bytes = Buffer.concat([
			Buffer.from("a\0b\r\xff\xfe\r\n", "latin1"),
			noise,
			Buffer.alloc(10e6, "x"),
		]);
		const { job } = await farm.expect("passed", {
			steps: [`cat ${farm.write("bytes", bytes)}`, "echo next"],
		});
		const read = async (query) => (await farm.call("GET", `/jobs/${job.id}/log${query}`)).bytes;
		assert.ok((await read("?step=step-1")).equals(bytes));
		assert.ok(
			(await read("?step=step-1&offset=262140&length=1100000")).equals(bytes.subarray(262140, 1362140)),
		);
		assert.ok((await read("")).includes(bytes));
		assert.equal(`${await read("?step=step-2")}`, "next\n");
		assert.equal(`${await read("?offset=-18")}`, "[kiln] job passed\n");
		assert.equal((await read("?offset=99999999")).length, 0);
		await farm.refused(404, /no step/, "GET", `/jobs/${job.id}/log?step=absent`);
		await farm.refused(404, /no stream/, "GET", `/jobs/${job.id}/log?stream=absent`);
		await farm.refused(404, /no attempt/, "GET", `/jobs/${job.id}/log?attempt=2`);
	});

	it("gives any part of a step's output that is several windows long", async () => {
		const { job } = await farm.expect("passed", { steps: ["echo before", "seq 500000", "echo after"] });
		const whole = Array.from({ length: 500000 }, (_, n) => `${n + 1}\n`).join("");
		for (const [query, part] of [
			["", whole],
			["&offset=7&length=2500000", whole.slice(7, 2500007)],
			["&offset=-2200000", whole.slice(-2200000)],
		])
			assert.ok((await farm.log(job, `?step=step-2${query}`)) === part, query);
	});

	it("shows lines to curl as they are printed", async () => {
		const gate = farm.gate();
		const file = farm.write(
			"job.yml",
			`steps:\n  - run: |\n      echo first\n      ${gate.wait}\n      echo second\n`,
		);
		const run = JSON.parse((await farm.curl("/runs", "--data-binary", `@${file}`).done).stdout);
		const follower = farm.curl(`/jobs/${run.jobs[0].id}/log?follow=1`, "-N");
		await until("the first line shows", () => follower.stdout.includes("first\n"));
		assert.ok(!follower.stdout.includes("second"));
		gate.open();
		assert.equal((await follower.done).status, 0);
		assert.equal(follower.stdout, (await farm.finish(run)).log);
	});

	it("serves many followers at once, whoever hangs up", async () => {
		const gate = farm.gate();
		const run = await farm.submit({ steps: [`${gate.wait}; seq 20000`] });
		const followers = await Promise.all(
			Array.from({ length: 60 }, () => farm.open("GET", `/jobs/${run.jobs[0].id}/log?follow=1`)),
		);
		for (const follower of followers.splice(30)) follower.close();
		gate.open();
		const { log } = await farm.finish(run);
		for (const follower of followers) assert.deepEqual([await follower.ended, follower.text], [true, log]);
	});

	it("announces changes", async () => {
		const events = await farm.open("GET", "/events");
		const run = await farm.run({ steps: ["true"] });
		await until("the run is announced", () => events.text.includes(`event: run\ndata: {"id":${run.id}}`));
		assert.match(events.text, /^event: reset/);
		events.close();
	});

	for (const [last, status, summary] of [
		["true", 0, /passed/],
		["echo '::error::boom'; false", 22, /failed[\s\S]*\| ::error::boom/],
	])
		it(`gates with one curl that exits ${status}, when the job outlasts the wait`, async () => {
			const gate = farm.gate();
			const file = farm.write("gate.json", JSON.stringify({ steps: [`${gate.wait}; ${last}`] }));
			const before = (await farm.get("/runs")).items.length;
			const curl = farm.curl(
				"/gate?wait=0.2",
				"--fail-with-body",
				"--retry",
				"60",
				"-H",
				`Idempotency-Key: ci-${status}`,
				"--data-binary",
				`@${file}`,
			);
			await until("curl has been told to retry", () => curl.stderr.includes("503"));
			gate.open();
			assert.equal((await curl.done).status, status);
			assert.match(curl.stdout, summary);
			assert.equal((await farm.get("/runs")).items.length, before + 1);
		});
});
