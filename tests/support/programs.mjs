// Starting real programs, and waiting for conditions.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

export const bin = (name) => resolve(process.env.KILN_TEST_BIN ?? "build/sanitize/bin", name);

/** Resolves to the condition's first truthy value. The limit only keeps a failure from hanging. */
export async function until(what, condition, limit = 60_000) {
	for (const deadline = Date.now() + limit; Date.now() < deadline; await pause(15)) {
		const value = await condition();
		if (value) return value;
	}
	throw new Error(`gave up waiting until ${what}`);
}

/** The environment less anything that would send a test's traffic or settings elsewhere. */
export const cleanEnvironment = Object.fromEntries(
	Object.entries(process.env).filter(([name]) => !/^(KILN_|PG|GIT_|NODE_TEST)|_proxy$/i.test(name)),
);

export function start(program, args, { env, input, ...options } = {}) {
	const child = spawn(program, args, { env: { ...cleanEnvironment, ...env }, ...options });
	const running = { child, stdout: "", stderr: "" };
	child.stdin.on("error", () => {}).end(input);
	for (const name of ["stdout", "stderr"]) child[name].on("data", (data) => (running[name] += data));
	const end = (event) =>
		new Promise((done, fail) => child.on("error", fail).on(event, (code, signal) => done(code ?? signal)));
	running.exited = end("exit");
	running.done = end("close").then((status) => Object.assign(running, { status }));
	running.stop = (signal = "SIGTERM") => {
		child.kill(signal);
		return running.exited;
	};
	return running;
}

export const exec = (...args) => start(...args).done;

export function isAlive(pid) {
	try {
		return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
	} catch {
		return false;
	}
}

/** Ends an HTTP server and its connections. In Node 18, `close` does not return the server. */
export function shut(server) {
	server.close();
	server.closeAllConnections();
}
