// The worker protocol, spoken by hand, so that messages can be repeated and put out of order.
import assert from "node:assert/strict";
import { it } from "node:test";
import { withFarm } from "../support/farm.mjs";

/** A zstd frame that holds up to 255 bytes, uncompressed. */
function frame(text) {
	const block = (text.length << 3) | 1;
	return Buffer.from([
		0x28,
		0xb5,
		0x2f,
		0xfd,
		0x20,
		text.length,
		block & 255,
		block >> 8,
		0,
		...Buffer.from(text),
	]);
}

function report(status, offset, text) {
	const chunks = text ? [{ stream: "main", offset, size: text.length, packed_size: frame(text).length }] : [];
	return Buffer.concat([
		Buffer.from(`${JSON.stringify({ status, chunks })}\n`),
		...(text ? [frame(text)] : []),
	]);
}

const passed = (size) => ({
	revision: 9,
	verdict: "passed",
	steps: [{ state: "done", verdict: "passed", exit_code: 0 }],
	streams: [{ name: "main", size }],
});

withFarm("the worker protocol", { agents: {} }, (farm) => {
	async function worker(name) {
		const { token } = await farm.ok("POST", "/tokens", { body: { role: "agent" } });
		const options = (body) => ({ token, body, headers: { "Kiln-Session": name } });
		const hello = {
			protocol: 1,
			version: "test",
			name,
			identity: name,
			session: name,
			slots: 1,
			facts: { name },
		};
		const send = (path, body) => farm.ok("POST", `/agent${path}`, options(body));
		await send("/register", hello);
		const run = await farm.submit({ requires: { name }, retries: 0, steps: ["ls"] });
		const [offer] = (await send("/poll")).offers;
		return { options, hello, send, run, offer, at: `/attempts/${offer.id}` };
	}

	it("stores a chunk once, and says which offset it wants", async () => {
		const { send, run, at } = await worker("a");
		await send(`${at}/accept`);
		await send(`${at}/accept`);
		for (const [offset, text] of [
			[0, "one "],
			[0, "one "],
			[9, "late"],
		])
			assert.deepEqual((await send(`${at}/report`, report(null, offset, text))).streams, [
				{ name: "main", size: 4 },
			]);
		assert.equal((await send(`${at}/report`, report(passed(7)))).finished, false);
		assert.equal((await farm.get(`/runs/${run.id}`)).state, "running");
		assert.equal((await send(`${at}/report`, report(passed(7), 4, "two"))).finished, true);
		assert.equal((await send(`${at}/report`, report({ revision: 10, verdict: "failed" }))).finished, true);
		const done = await farm.finish(run);
		assert.deepEqual([done.verdict, done.log], ["passed", "one two"]);
	});

	it("does not believe a pass without its steps", async () => {
		const { send, run, at } = await worker("b");
		await send(`${at}/accept`);
		await send(`${at}/report`, report({ revision: 1, verdict: "passed" }));
		assert.equal((await farm.finish(run)).verdict, "error");
	});

	it("withdraws an offer when its run is cancelled", async () => {
		const { options, run, at } = await worker("c");
		assert.equal((await farm.ok("POST", `/runs/${run.id}/cancel`)).verdict, "cancelled");
		await farm.refused(410, /offer/, "POST", `/agent${at}/accept`, options());
	});

	it("refuses another worker's attempt, a damaged report and an ended session", async () => {
		const [d, e] = [await worker("d"), await worker("e")];
		await d.send(`${d.at}/accept`);
		await farm.refused(410, /no attempt/, "POST", `/agent${d.at}/report`, e.options(report(passed(0))));
		await farm.refused(
			400,
			/ends inside/,
			"POST",
			`/agent${d.at}/report`,
			d.options(report(null, 0, "xy").subarray(0, -1)),
		);
		await farm.refused(
			409,
			/another data folder/,
			"POST",
			"/agent/register",
			e.options({ ...e.hello, name: "d" }),
		);
		await d.send("/register", { ...d.hello, session: "new" });
		await farm.refused(409, /register again/, "POST", "/agent/poll", d.options());
		assert.match((await farm.finish(d.run)).reason, /restarted without the job/);
	});

	it("keeps a cancelled run open until the worker answers, unless forced", async () => {
		const { send, run, offer, at } = await worker("f");
		await send(`${at}/accept`);
		assert.equal(
			(await farm.ok("POST", `/runs/${run.id}/cancel`, { body: { reason: "typo" } })).state,
			"running",
		);
		assert.deepEqual((await send("/poll", { holding: [offer.id] })).stops, [
			{ id: offer.id, reason: "cancelled by admin: typo" },
		]);
		assert.equal((await farm.ok("POST", `/runs/${run.id}/cancel?force=1`)).verdict, "cancelled");
		await send(`${at}/report`, report(passed(0)));
		assert.equal((await farm.finish(run)).verdict, "cancelled");
	});
});
