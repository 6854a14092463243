// Kiln, as table.mjs drives a system.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { ask } from "./client.mjs";

export class Kiln {
	name = "Kiln";
	counts = { latency: 500, jobs: 2000, logs: 5, lines: 100 };

	constructor(farm) {
		this.farm = farm;
	}

	ask(path, { headers, ...options } = {}) {
		const all = { Authorization: `Bearer ${this.farm.token}`, ...headers };
		return ask(`${this.farm.url}/api/v1${path}`, { headers: all, ...options });
	}

	submit(command, more) {
		return this.ask("/runs", { body: { steps: [command], ...more } });
	}

	/** The gate answers 200 only for a pass. */
	run(command, more) {
		return this.ask("/gate", {
			body: { steps: [command], ...more },
			headers: { "Idempotency-Key": randomUUID() },
		});
	}

	async finish({ id }) {
		assert.equal((await this.ask(`/runs/${id}?wait=600`)).verdict, "passed");
	}

	/** Jobs start in order, so once the last few are done, all are. `check` makes sure. */
	async drain(runs) {
		for (const run of runs.slice(-8)) await this.finish(run);
	}

	async check(runs) {
		const passed = new Set();
		for (let cursor = ""; cursor !== null && !passed.has(runs[0].id); ) {
			const page = await this.ask(`/runs?limit=1000&cursor=${cursor}`);
			for (const run of page.items) if (run.verdict === "passed") passed.add(run.id);
			cursor = page.next;
		}
		assert.equal(runs.filter(({ id }) => passed.has(id)).length, runs.length);
	}

	logRequest(run) {
		return [
			`-HAuthorization: Bearer ${this.farm.token}`,
			`${this.farm.url}/api/v1/jobs/${run.jobs[0].id}/log?step=step-1`,
		];
	}

	async follow(command, take) {
		await this.ask(`/jobs/${(await this.submit(command)).jobs[0].id}/log?follow=1`, { take });
	}
}
