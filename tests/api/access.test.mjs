import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { it } from "node:test";
import { withFarm } from "../support/farm.mjs";
import { spec } from "../support/spec.mjs";

const operations = Object.entries(spec.paths).flatMap(([path, methods]) =>
	Object.entries(methods)
		.filter(([, operation]) => !operation.security)
		.map(([method]) => [method.toUpperCase(), `/${path.replace(/\{\w+\}/g, "1")}`]),
);
const isAgents = ([, path]) => path.includes("/agent/");

withFarm("tokens and roles", { agents: {} }, (farm) => {
	it("keeps the first token in a private file", () => {
		assert.equal(statSync(`${farm.data}/admin.token`).mode & 0o777, 0o600);
	});

	it("refuses every guarded route without a valid token", async () => {
		for (const [method, path] of operations) {
			await farm.refused(401, /Bearer/, method, path, { token: null });
			await farm.refused(401, /token/, method, path, { token: "kiln_wrong" });
		}
	});

	it("serves the open routes to anyone", async () => {
		assert.equal((await farm.get("//healthz", { token: null })).status, "ok");
		assert.deepEqual(await farm.get("/openapi.json", { token: null }), spec);
		const page = await farm.call("GET", "//", { token: null });
		assert.match(page.headers["content-security-policy"], /default-src 'self'/);
		await farm.refused(404, /no file/, "GET", "//assets/..", { token: null });
	});

	it("keeps agents and people to their own routes", async () => {
		const { token } = await farm.ok("POST", "/tokens", { body: { role: "agent" } });
		// A host fetches its tarball with the token that its agent will have.
		for (const operation of operations.filter(([, path]) => !path.includes("/dist/")))
			await farm.refused(403, /needs/, ...operation, isAgents(operation) ? {} : { token });
	});

	it("lets a viewer read and no more", async () => {
		const token = await farm.user("vera", "viewer");
		assert.equal((await farm.get("/me", { token })).role, "viewer");
		await farm.get("/runs", { token });
		await farm.refused(403, /viewer/, "POST", "/runs", { token, body: "steps: [ls]" });
	});

	it("keeps a user from an admin's powers and from others' runs", async () => {
		const token = await farm.user("uma");
		const theirs = await farm.submit("steps: [ls]");
		const own = await farm.submit("steps: [ls]", "", { token });
		await farm.refused(403, /admin/, "POST", "/users", { token, body: { name: "x" } });
		await farm.refused(403, /admin/, "POST", "/tokens", { token, body: { role: "agent" } });
		await farm.refused(403, /admin/, "POST", "/tokens", { token, body: { user: "admin" } });
		await farm.refused(404, /token/, "DELETE", "/tokens/1", { token });
		await farm.refused(403, /cancel/, "POST", `/runs/${theirs.id}/cancel`, { token });
		assert.equal((await farm.ok("POST", `/runs/${own.id}/cancel`, { token })).reason, "cancelled by uma");
	});

	it("refuses a taken or malformed name", async () => {
		await farm.refused(409, /admin/, "POST", "/users", { body: { name: "admin" } });
		await farm.refused(400, /letters/, "POST", "/users", { body: { name: "x'; DROP TABLE users" } });
		await farm.refused(400, /role/, "POST", "/users", { body: { name: "x", role: "agent" } });
	});

	it("stores no token in clear, and revokes at once", async () => {
		const { id, token } = await farm.ok("POST", "/tokens");
		await farm.get("/me", { token });
		const dump = await farm.postgres("pg_dump");
		assert.match(dump, /COPY public.tokens/);
		assert.ok(!dump.includes(token.slice(5)) && !dump.includes(farm.token.slice(5)));
		await farm.ok("DELETE", `/tokens/${id}`);
		await farm.refused(401, /token/, "GET", "/me", { token });
	});
});
