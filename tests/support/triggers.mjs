// Stand-ins for the two ends of a trigger: the service that sends pushes, and one that is told of runs.
import { createHmac } from "node:crypto";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { listen, shut, until } from "./programs.mjs";

export const NO_COMMIT = "0".repeat(40);

/** A listener on loopback. `answer` may give [status, headers, body] for a request, or a promise of that. */
export async function receiver(t, answer = () => {}, tls = undefined) {
	const got = [];
	const server = (tls ? createSecureServer : createServer)(tls ?? {}, async (request, response) => {
		const text = Buffer.concat(await request.toArray()).toString();
		const entry = { path: request.url, headers: request.headers, text, json: JSON.parse(text) };
		got.push(entry);
		const [status, headers, body] = (await answer(entry)) ?? [201];
		entry.status = status;
		response.writeHead(status, headers).end(body);
	});
	const port = await listen(server);
	t.after(() => shut(server));
	return { got, port, url: `${tls ? "https" : "http"}://127.0.0.1:${port}` };
}

export function standardSignature(secret, id, timestamp, body) {
	const key = Buffer.from(secret.replace("whsec_", ""), "base64");
	return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`;
}

export const hubSignature = (secret, body) =>
	`sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;

/** A job file that checks the repository out, and prints its commit. */
export const jobFile = (git, run = "true") =>
	`sources: {app: {git: "${git}"}}\nsteps: [{dir: app, run: "git rev-parse HEAD; ${run}"}]\n`;

let made = 0;

export class Trigger {
	/** `options` are those of each of its owner's requests. */
	static async create(farm, settings, options = {}) {
		const view = await farm.ok("POST", "/triggers", {
			body: { name: `t${++made}`, ...settings },
			...options,
		});
		return Object.assign(new Trigger(), view, { farm, options, path: `/triggers/${view.id}` });
	}

	read() {
		return this.farm.get(this.path, this.options);
	}

	change(body) {
		return this.farm.ok("PATCH", this.path, { body, ...this.options });
	}

	/** The oldest first. */
	async list(what) {
		return (await this.farm.get(`${this.path}/${what}`, this.options)).items.reverse();
	}

	hook(body, headers = { "X-Hub-Signature-256": hubSignature(this.hook_secret, body) }, url = undefined) {
		return this.farm.call("POST", `${this.path}/hook`, { body, headers, token: null, url });
	}

	/** As GitHub tells of a push. */
	push(after, { ref = "refs/heads/main", before = NO_COMMIT, url, ...rest } = {}) {
		const repository = { full_name: this.git.split("/").slice(-1)[0] };
		return this.hook(JSON.stringify({ ref, before, after, repository, ...rest }), undefined, url);
	}

	fire(query = "") {
		return this.farm.ok("POST", `${this.path}/fire?wait=60${query}`, this.options);
	}

	/** Its firings, once there are that many and none is pending. */
	fired(count) {
		return until(`${this.name} has fired ${count} times`, async () => {
			const firings = await this.list("firings");
			return firings.length >= count && firings.every((each) => !each.pending) && firings;
		});
	}

	/** The run of its Nth firing, once that is done. */
	async outcome(n) {
		return this.farm.finish({ id: (await this.fired(n))[n - 1].run });
	}

	/** Its deliveries, once there are that many and each is over. */
	delivered(count) {
		return until(`${this.name} has made ${count} deliveries`, async () => {
			const all = await this.list("deliveries");
			return all.length >= count && all.every((each) => !["due", "waiting"].includes(each.state)) && all;
		});
	}

	/** Resolves when a poll that began after this call has ended. */
	async polled() {
		for (let polls = 0; polls < 2; polls++) {
			const { checked_at } = await this.read();
			await until(`${this.name} is polled`, async () => (await this.read()).checked_at !== checked_at);
		}
		return this.read();
	}
}
