// Commit statuses and completion webhooks, at receivers on loopback.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import { Farm } from "../support/farm.mjs";
import { Repository } from "../support/git.mjs";
import { exec, until } from "../support/programs.mjs";
import { receiver, standardSignature, Trigger } from "../support/triggers.mjs";

describe("deliveries", () => {
	const farm = new Farm();
	const [key, cert] = [farm.path("key.pem"), farm.path("cert.pem")];
	const flags = (hosts) => [
		"--allow-local-git",
		`--hook-hosts=${hosts}`,
		`--hook-ca-file=${cert}`,
		"--public-url=https://kiln.invalid/",
	];
	let repos = 0;

	/** A trigger on a new repository, whose job file has that one step. */
	async function trigger(run, settings) {
		const repo = new Repository(farm, `app${++repos}`, {
			".kiln.yml": JSON.stringify({ steps: [run].flat() }),
		});
		return Object.assign(await Trigger.create(farm, { kind: "webhook", git: repo.path, ...settings }), {
			repo,
		});
	}
	const status = (service, url) => ({ status: service, status_secret: "TOKEN", status_url: url });
	const states = (service) => service.got.map((each) => each.json.state);
	const refused = (each, condition) =>
		until(`a delivery meets ${condition}`, async () => (await each.list("deliveries")).find(condition));

	before(async () => {
		const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
		await exec("openssl", [
			"req",
			"-x509",
			"-newkey",
			"ed25519",
			"-nodes",
			"-keyout",
			key,
			"-out",
			cert,
			...subject,
		]);
		await farm.startServer(flags("127.0.0.1"));
		await farm.startAgent("w1", ["--slots=4"]);
		await farm.ok("PUT", "/secrets/TOKEN", { body: "status-token" });
	});
	after(() => farm.stop());

	it("tells GitHub of a run that is pending, fails, and is resumed", async (t) => {
		const [github, gate, cure] = [
			await receiver(t, undefined, { key: readFileSync(key), cert: readFileSync(cert) }),
			farm.gate(),
			farm.path("cure"),
		];
		const step = {
			run: `${gate.wait}; [ -e ${cure} ] || echo 'BAD 🔥 ${"é".repeat(200)}'`,
			forbid: `BAD 🔥 ${"é".repeat(80)}`,
		};
		const each = await trigger(step, {
			...status("github", `${github.url}/repos/lab/app/`),
			name: "power9",
			badge: true,
		});
		const { run } = await each.fire();
		await until("it is pending", () => github.got.length);
		gate.open();
		await each.delivered(1);
		assert.deepEqual(states(github), ["pending", "failure"]);
		const { path, headers, json } = github.got[1];
		assert.equal(path, `/repos/lab/app/statuses/${each.repo.first}`);
		assert.deepEqual(
			[headers.authorization, headers.accept],
			["Bearer status-token", "application/vnd.github+json"],
		);
		assert.match(headers["user-agent"], /^kiln/);
		assert.deepEqual([json.context, json.target_url], ["kiln/power9", `https://kiln.invalid/#/runs/${run}`]);
		assert.match(json.description, /^Run \d+ failed: .*BAD \? é+\.\.\.$/);
		assert.ok(json.description.length <= 140);

		await farm.finish(await farm.ok("POST", `/runs/${run}/resume`, { body: "steps: [exit 0]" }));
		farm.write("cure", "");
		const resumed = await farm.ok("POST", `/runs/${run}/resume`);
		assert.deepEqual(
			(await each.delivered(2)).map((delivery) => delivery.run),
			[run, resumed.id],
		);
		assert.equal(states(github).at(-1), "success");
		assert.match(await farm.get(`${each.path}/badge.svg?branch=main`), /passed/);
	});

	it("tells GitLab, and keeps a private run's reason to itself", async (t) => {
		const gitlab = await receiver(t, ({ json }) =>
			json.state === "pending" ? [400, {}, '{"message": "Cannot transition"}'] : [201],
		);
		const each = await trigger("sleep 600", {
			...status("gitlab", `${gitlab.url}/api/v4/projects/lab%2Fapp`),
			private: true,
			status_context: "ascend",
		});
		const { run } = await each.fire();
		assert.match(
			(await refused(each, (delivery) => delivery.state === "waiting")).error,
			/400: Cannot transition/,
		);
		await farm.ok("POST", `/runs/${run}/cancel`);
		await each.delivered(1);
		const { path, headers, json } = gitlab.got[1];
		assert.deepEqual(
			[path, headers["private-token"]],
			[`/api/v4/projects/lab%2Fapp/statuses/${each.repo.first}`, "status-token"],
		);
		assert.deepEqual(json, {
			state: "canceled",
			name: "ascend",
			ref: "main",
			description: `Run ${run} cancelled`,
			target_url: `https://kiln.invalid/#/runs/${run}`,
		});
	});

	it("signs the completion webhook, and goes on trying after a crash", async (t) => {
		let up = false;
		const listener = await receiver(t, () => [up ? 204 : 503]);
		const each = await trigger("exit 0", { notify_url: `${listener.url}/done?a=1` });
		const { run } = await each.fire();
		await refused(each, (delivery) => delivery.http_status === 503 && delivery.state === "due");
		await farm.server.stop("SIGKILL");
		up = true;
		await farm.startServer();
		const [delivery] = await each.delivered(1);
		assert.deepEqual([delivery.state, delivery.http_status, delivery.error], ["delivered", 204, null]);
		assert.equal(new Set(listener.got.map(({ headers }) => headers["webhook-id"])).size, 1);
		for (const { headers, text } of listener.got)
			assert.equal(
				headers["webhook-signature"],
				standardSignature(each.notify_secret, headers["webhook-id"], headers["webhook-timestamp"], text),
			);
		const { type, data } = listener.got.at(-1).json;
		assert.deepEqual(
			[type, data.run.id, data.run.verdict, data.trigger.commit],
			["run.finished", run, "passed", each.repo.first],
		);
		assert.equal((await each.read()).notify_secret, undefined);
	});

	it("heeds Retry-After, gives up in the end, and drops a status that is out of date", async (t) => {
		let limited = true;
		const github = await receiver(t, () => (limited ? [429, { "Retry-After": "900" }] : [201]));
		const each = await trigger("exit 0", status("github", github.url));
		await each.fire();
		const held = await refused(
			each,
			(delivery) => delivery.ended && Date.parse(delivery.due_at) - Date.parse(delivery.tried_at) >= 900_000,
		);
		await farm.postgres(
			"psql",
			"-c",
			`UPDATE deliveries SET tries = 35, due_at = now() WHERE id = ${held.id}`,
		);
		await each.change({ paused: true });
		assert.deepEqual(
			(await each.delivered(1)).map((delivery) => [delivery.state, delivery.tries]),
			[["failed", 36]],
		);
		limited = false;
		await each.fire();
		await each.delivered(2);
		await farm.ok("POST", `/deliveries/${held.id}/retry`);
		assert.deepEqual(
			(await each.delivered(2)).map((delivery) => delivery.state),
			["dropped", "delivered"],
		);
	});

	it("tells other hosts while one is silent, however much waits for it", async (t) => {
		let answer;
		const silence = new Promise((done) => (answer = done));
		const [silent, github, stuck] = [await receiver(t, () => silence), await receiver(t), []];
		for (let n = 0; n < 4; n++) {
			stuck.push(await trigger("exit 0", { notify_url: `${silent.url}/${n}` }));
			await farm.finish({ id: (await stuck[n].fire()).run });
		}
		await until("the silent host is called", () => silent.got.length);
		await stuck[0].change(status("github", github.url));
		await stuck[0].fire();
		await until("the verdict is told", () => states(github).includes("success"));
		// Each call is given up after 15 s, so on a slow machine there may have been a second.
		assert.ok(silent.got.length < 4);
		answer();
		for (const each of stuck) await each.delivered(1);
	});

	it("holds every redirect to the allowed hosts, and takes no token elsewhere", async (t) => {
		const [allowed, barred] = [await receiver(t), await receiver(t)];
		let location;
		const front = await receiver(t, ({ path }) =>
			path === "/moved" ? [201] : [307, { Location: location }],
		);
		const secure = await receiver(t, () => [308, { Location: allowed.url }], {
			key: readFileSync(key),
			cert: readFileSync(cert),
		});
		const stale = await trigger("exit 0", { notify_url: barred.url });
		await farm.server.stop();
		await farm.startServer(flags([front, allowed, secure].map(({ port }) => `127.0.0.1:${port}`).join()));
		await stale.fire();
		assert.match((await stale.delivered(1))[0].error, /not among the server's --hook-hosts/);
		assert.equal((await stale.change({ paused: true })).paused, true);

		location = "/moved";
		const each = await trigger("exit 0", status("github", front.url));
		await each.fire();
		const [{ id }] = await each.delivered(1);
		assert.deepEqual(
			[front.got.at(-1).path, front.got.at(-1).headers.authorization],
			["/moved", "Bearer status-token"],
		);
		const again = async (target) => {
			location = target;
			await farm.ok("POST", `/deliveries/${id}/retry`);
			const [{ state, error }] = await each.delivered(1);
			return `${state}: ${error}`;
		};
		assert.equal(await again(allowed.url), "delivered: null");
		assert.deepEqual(
			allowed.got.map(({ json, headers }) => [json.state, headers.authorization]),
			[["success", undefined]],
		);
		assert.match(await again(barred.url), /^failed: it was redirected: 127.0.0.1:\d+ is not among/);
		assert.match(await again("https://elsewhere.invalid/"), /^failed: .* elsewhere.invalid:443 is not among/);
		assert.match(await again(`ftp://127.0.0.1:${allowed.port}/`), /^failed: .* not an https/);
		assert.match(await again("/loop"), /^failed: .* more than 5 times/);
		await each.change({ status_url: secure.url });
		assert.match(await again(), /^failed: .* from https to http/);
		assert.deepEqual([barred.got.length, allowed.got.length], [0, 1]);
	});
});
