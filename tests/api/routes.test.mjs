// Every row of the route tables, as every kind of caller. A new row needs no change here.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { before, it } from "node:test";
import { withFarm } from "../support/farm.mjs";
import { spec } from "../support/spec.mjs";

const routes = readdirSync("server/api")
	.filter((name) => name.endsWith("routes.c"))
	.flatMap((name) => [
		...readFileSync(`server/api/${name}`, "utf8").matchAll(/\{\s*"([A-Z]+)",\s*(\w*)\s*"(.+?)",\s*(\w+)/g),
	])
	.map(([, method, prefix, path, permission]) => ({
		method,
		path: (prefix && "/api/v1") + path,
		permission,
	}));

const users = ["other", "owner", "admin"];
const people = ["viewer", ...users];
const admitted = {
	HOLDERS: [...people, "agent", "personal", "read", "write"],
	MONITORS: [...people, "metrics", "read", "write"],
	READERS: [...people, "read", "write"],
	ACCOUNTS: people,
	USERS: [...users, "write"],
	ADMINS: ["admin"],
	AGENTS: ["agent", "personal"],
};
const isOfRun = ({ path }) => /^.api.v1.(runs|jobs).\{id\}/.test(path);
const ABSENT = 999999;

withFarm("the route tables", { agents: {}, server: ["--max-failed-sign-ins=100000"] }, (farm) => {
	const callers = { nobody: null, guesser: "kiln_wrong" };
	const runs = {};

	before(async () => {
		const mint = async (body) => (await farm.ok("POST", "/tokens", { body })).token;
		Object.assign(callers, {
			viewer: await farm.user("viewer", "viewer"),
			other: await farm.user("other"),
			owner: await farm.user("owner"),
			admin: farm.token,
			agent: await mint({ role: "agent" }),
			personal: await mint({ role: "agent", user: "owner" }),
		});
		// An admin's, but for their scopes.
		for (const scope of ["metrics", "read", "write"]) callers[scope] = await mint({ scopes: [scope] });
		for (const name of ["open", "hidden"]) {
			runs[name] = await farm.submit({ private: name === "hidden", steps: ["ls"] }, "", {
				token: callers.owner,
			});
			await farm.ok("POST", `/runs/${runs[name].id}/cancel`);
		}
	});

	/** The status, and a refusal's detail with its numbers blanked. */
	async function attempt({ method, path }, token, run, headers = {}) {
		const id = !run ? ABSENT : path.includes("/jobs/{id}") ? run.jobs[0].id : run.id;
		const target = path
			.replace("{id}", id)
			.replace("{other}", runs.open.id)
			.replace(/\{\w+\}/, "absent");
		const reply = await farm.open(method, `/${target}`, { token, headers });
		if (reply.status < 400) reply.close();
		await reply.ended;
		assert.ok(reply.status < 500, `${method} ${target}: ${reply.text}`);
		return `${reply.status} ${reply.status < 400 ? "" : reply.json.detail.replace(/\d+/g, "N")}`;
	}

	const eachCall = (rows) =>
		rows.flatMap((route) =>
			Object.entries(callers).map(([who, token]) => [
				route,
				who,
				token,
				`${route.method} ${route.path} as ${who}`,
			]),
		);
	const guarded = routes.filter(({ permission }) => permission !== "ANYONE");

	it("are read whole", () => {
		const described = Object.entries(spec.paths).flatMap(([path, methods]) =>
			Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
		);
		assert.deepEqual(routes.map(({ method, path }) => `${method} ${path}`).sort(), described.sort());
	});

	it("let no reader change anything, and keep agents and people apart", () => {
		for (const { method, path, permission } of guarded) {
			assert.ok(method === "GET" || !admitted[permission].includes("read"), path);
			assert.equal(permission === "AGENTS", path.startsWith("/api/v1/agent/"), path);
		}
	});

	it("admit those that each row names, and nobody else", async () => {
		for (const [route, who, token, what] of eachCall(guarded)) {
			const result = await attempt(route, token);
			if (["nobody", "guesser"].includes(who)) assert.match(result, /^401 /, what);
			else if (admitted[route.permission].includes(who)) assert.doesNotMatch(result, /^40[13] /, what);
			else assert.match(result, /^403 this needs/, what);
		}
	});

	it("answer an open route alike for everyone", async () => {
		for (const [route, , token, what] of eachCall(routes.filter((row) => !guarded.includes(row))))
			assert.equal(await attempt(route, token), await attempt(route, null), what);
	});

	it("show a run to the lab, and let only its owner or an admin change it", async () => {
		for (const [route, who, token, what] of eachCall(guarded.filter(isOfRun))) {
			if (!admitted[route.permission].includes(who)) continue;
			const result = await attempt(route, token, runs.open);
			if (route.permission === "READERS" || ["owner", "admin"].includes(who))
				assert.doesNotMatch(result, /^40[13] |there is no (run|job)/, what);
			else assert.match(result, /^403 only owner or an admin/, what);
		}
	});

	it("answer for a private run as for none, except to its owner and admins", async () => {
		for (const [route, who, token, what] of eachCall(guarded.filter(isOfRun))) {
			if (!admitted[route.permission].includes(who)) continue;
			const result = await attempt(route, token, runs.hidden);
			if (["owner", "admin"].includes(who))
				assert.doesNotMatch(result, /^40[13] |there is no (run|job)/, what);
			else assert.match(result, /^404 there is no (run|job) N$/, what);
		}
	});

	it("take no change on the strength of a cookie alone", async () => {
		const session = await farm.call("POST", "/session", {
			body: { token: farm.token },
			headers: { "Kiln-CSRF": 1 },
		});
		const Cookie = session.headers["set-cookie"][0].split(";")[0];
		for (const route of guarded.filter(({ permission }) => permission !== "AGENTS")) {
			const result = await attempt(route, null, null, { Cookie });
			assert.equal(/^403 .*Kiln-CSRF/.test(result), route.method !== "GET", route.path);
			assert.doesNotMatch(
				await attempt(route, null, null, { Cookie, "Kiln-CSRF": 1 }),
				/^40[13] /,
				route.path,
			);
		}
	});
});
