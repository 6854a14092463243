import assert from "node:assert/strict";
import { before, it } from "node:test";
import { withFarm } from "../support/farm.mjs";
import { ended, joinWorker, report } from "./worker.mjs";

withFarm("filters on the list of runs", { agents: {} }, (farm) => {
	const runs = {};
	let ann;
	const names = async (query, token) =>
		(await farm.get(`/runs?${query}`, { token })).items.map((run) => run.name).join();

	before(async () => {
		ann = await farm.user("ann");
		const workers = { a: await joinWorker(farm, "a"), b: await joinWorker(farm, "b") };
		await farm.ok("PUT", "/recipes/baked", { body: "{name: baked, requires: {name: none}, steps: [ls]}" });
		for (const [name, on, verdict, token] of [
			["one_1", "a", "passed", ann],
			["One-1", "b", "failed", farm.token],
			["100%", "a", "failed", ann],
			["busy", "a", null, farm.token],
		]) {
			const repeat = verdict ? 3 : 1;
			runs[name] = await farm.submit({ name, repeat, requires: { name: on }, steps: ["ls"] }, "", { token });
			for (let n = 0; n < repeat; n++) {
				const at = `/attempts/${(await workers[on].send("/poll")).offers[0].id}`;
				await workers[on].send(`${at}/accept`);
				if (verdict) await workers[on].send(`${at}/report`, report(ended(verdict)));
			}
		}
		await farm.submit(undefined, "?recipe=baked", { token: ann });
		await farm.submit({ name: "hidden", private: true, requires: { name: "none" }, steps: ["ls"] });
	});

	it("finds by each filter, and by several", async () => {
		for (const [query, expected] of Object.entries({
			"user=ann": "baked,100%,one_1",
			"user=nobody": "",
			"state=queued": "baked",
			"state=running": "busy",
			"state=done": "100%,One-1,one_1",
			"verdict=failed": "100%,One-1",
			"worker=a": "busy,100%,one_1",
			"worker=a&verdict=failed&user=ann": "100%",
			"worker=b&user=ann": "",
			"name=one_1": "one_1",
			"name=one*": "One-1,one_1",
			"name=one_*": "one_1",
			"name=*%25": "100%",
			"name=hidden": "",
			"recipe=baked@1&user=ann": "baked",
			"recipe=baked@2": "",
		}))
			assert.equal(await names(query, ann), expected, query);
		assert.equal(await names("state=queued"), "hidden,baked");
	});

	it("bounds the time of submission", async () => {
		const [since, until] = [runs["One-1"].created_at, runs.busy.created_at];
		assert.equal(await names(`since=${since}&until=${until}`), "100%,One-1");
		const tokyo = new Date(Date.parse(until) + 9 * 3600e3).toISOString().replace("Z", "+09:00");
		assert.equal(await names(`worker=a&until=${tokyo}`), "100%,one_1");
		assert.equal(await names("since=1h&verdict=passed"), "one_1");
		assert.equal(await names("until=2020-01-01"), "");
	});

	it("pages through a filter", async () => {
		const seen = [];
		for (let page = { next: 1e9 }; page.next; seen.push(...page.items.map((run) => run.name)))
			page = await farm.get(`/runs?worker=a&limit=1&cursor=${page.next}`);
		assert.equal(seen.join(), "busy,100%,one_1");
	});

	it("refuses a value that can never match", async () => {
		await farm.refused(400, /state.*queued/, "GET", "/runs?state=waiting");
		await farm.refused(400, /verdict.*passed/, "GET", "/runs?verdict=green");
		for (const time of ["yesterday", "2030-02-30", "2030", "2030-01-01T25:00:00Z", ""])
			await farm.refused(400, /since.*no time/, "GET", `/runs?since=${time}`);
	});
});
