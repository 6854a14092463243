// Workers, people, and the doctor.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { it } from "node:test";
import { ended, joinWorker, report } from "../api/worker.mjs";
import { listen, shut, until } from "../support/programs.mjs";

export function farmCases(farm, kiln) {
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
		assert.match(await kiln("workers"), /^odd .* its disk is full\n.*V100.*; 3 GiB in use$/m);
		await send("/leave");
		await kiln("workers remove odd");
		await kiln.refused("workers show odd", /no worker 'odd'/);
	});

	it("drains, holds and releases a worker", async () => {
		await kiln(["workers", "drain", "w1", "--reason", "new driver"]);
		assert.match(await kiln("workers show w1"), /^w1 +drained .*new driver[\s\S]*^glibc +\d/m);
		const id = (await kiln("exec --detach true")).trim();
		assert.match(await kiln(`why ${id}`), /queued[\s\S]*new driver/);
		const held = await kiln(["workers", "hold", "w1", "2099-01-31 18:00"], { env: { TZ: "JST-9" } });
		assert.match(held, /until 2099-01-31 18:00:00$/m);
		assert.match((await kiln.json("workers show w1")).drain_reason, /2099-01-31.09:00/);
		await kiln.refused("workers hold w1 2001-01-01", /has passed/);
		await kiln.refused("workers hold w1 8", /not a time/);
		await kiln("workers release w1");
		assert.equal((await farm.finish({ id })).verdict, "passed");
	});

	it("manages users, shares and quotas, and shows who did what", async () => {
		await kiln("admin users add vic --role viewer");
		assert.match(await kiln("admin users"), /^vic +viewer +no /m);
		assert.match(await kiln("admin users change vic --disabled"), /^vic +disabled/m);
		assert.match(await kiln("admin users change vic --disabled=no --role user"), /^vic +user/m);
		await kiln("admin shares set vic 3");
		assert.match(await kiln("admin shares"), /^vic +3 /m);
		await kiln("admin quotas set vic --jobs 0 --devices 4 --storage 2G");
		await kiln("admin quotas set vic --devices none");
		assert.match(await kiln("admin quotas"), /^vic +0 of 0 +0 +0 bytes of 2 GiB$/m);
		await kiln.refused("admin quotas set vic --jobs many", /jobs/);
		assert.match(
			await kiln("admin audit --subject vic --action user.create"),
			/^TIME.*\n.* admin .* user.create +vic.*\n$/,
		);
		await kiln.refused("admin audit", /admin/, { env: { KILN_TOKEN: await farm.user("nosy") } });
	});

	it("reports usage, and calls any route", async () => {
		assert.match(await kiln("usage --since 1d"), /^admin +cpu +\d+ +\d+\.\d\d$/m);
		assert.match(await kiln("usage --csv --user admin"), /user.*kind.*\r?\n.*admin.*cpu.*\r?\n$/);
		assert.equal(JSON.parse(await kiln("api /me")).name, "admin");
		assert.equal(JSON.parse(await kiln("api /api/v1/runs?dry_run=1 -", { input: "steps: [ls]" })).id, null);
		await kiln.refused("api -X DELETE /secrets/ABSENT", /ABSENT/);
	});

	/** Its results by check, on a host that has those files and tools. */
	async function doctor(name, files, env = {}) {
		for (const [path, text] of Object.entries({ "etc/os-release": "", ...files }))
			farm.write(`${name}/${path}`, text, 0o755);
		const args = `doctor --json --data ${farm.dir} --sysroot ${farm.path(name)}`;
		const { status, stdout } = await kiln.run(args, {
			env: { PATH: farm.path(name, "bin"), KILN_CONTAINERS: "none", ...env },
		});
		const results = JSON.parse(stdout);
		for (const { result, advice } of results) assert.ok(advice || !/warning|problem/.test(result), stdout);
		return {
			status,
			...Object.fromEntries(results.map(({ check, result, found }) => [check, `${result}: ${found}`])),
		};
	}
	const saying = (text) => `#!/bin/sh\necho '${text}'\n`;

	it("passes a sound host, and says what is wrong with another", async () => {
		const sound = await doctor("sound", {
			"bin/git": saying("git version 1.8.3.1"),
			"bin/nvidia-smi": saying("0, NVIDIA H100, 81559, 590.48, 00000000:17:00.0, [N/A], 9.0"),
		});
		assert.equal(sound.status, 0);
		for (const check of ["server", "clock", "token", "workers", "git", "containment"])
			assert.match(sound[check], /^ok/);
		assert.equal(sound.cuda, "ok: 1 x NVIDIA H100");

		const files = {
			"bin/git": saying("git version 1.7.1"),
			"bin/nvidia-smi": saying("Failed to initialize NVML: Driver/library version mismatch"),
			"proc/driver/nvidia/version": "440.64",
		};
		const broken = await doctor("broken", files, { KILN_TOKEN: "wrong" });
		assert.equal(broken.status, 1);
		assert.match(broken.token, /^problem/);
		assert.equal(broken.git, "warning: 1.7.1");
		assert.match(broken.tools, /^warning: bash/);
		assert.match(broken["vendor tools"], /^warning: .*version mismatch/);
		assert.match(broken.cuda, /^problem: its driver is installed/);
	});

	it("notices a wrong clock, and an address that is not a farm's", async () => {
		const other = createServer((request, reply) => {
			const isFarm = request.url === "/late/api/v1/openapi.json";
			reply.writeHead(200, { Date: new Date(Date.now() + 600_000).toUTCString() });
			reply.end(isFarm ? '{"openapi": "3.1.0"}' : "<html>");
		});
		const url = `http://127.0.0.1:${await listen(other)}`;
		try {
			const late = await doctor("bare", {}, { KILN_URL: `${url}/late`, KILN_TOKEN: undefined });
			assert.match(late.clock, /^warning: it is (9|10)m.* behind/);
			assert.equal(late.token, "problem: there is none");
			assert.match(
				(await doctor("bare", {}, { KILN_URL: url })).server,
				/^problem: .*not answer as a Kiln server/,
			);
		} finally {
			shut(other);
		}
	});
}
