// Help, completion, man pages and sample config files.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { bin, exec } from "../support/programs.mjs";

export function manualCases(farm, kiln) {
	it("has --help and --version on every program", async () => {
		for (const name of ["kiln", "kiln-server", "kiln-agent", "kiln-supervisor", "kiln-mirror"]) {
			const help = await exec(bin(name), ["--help"]);
			assert.deepEqual([help.status, help.stdout.includes(name)], [0, true], name);
			assert.match((await exec(bin(name), ["--version"])).stdout, /^Kiln \d+\.\d+\.\d+\n$/);
		}
		assert.match(
			await kiln("help admin quotas"),
			/Usage: kiln admin quotas[\s\S]*kiln admin quotas set USER/,
		);
		assert.match(await kiln("help exec"), /-t, --timeout DURATION/);
	});

	it("completes commands, options, choices and the server's names", async () => {
		const script =
			'source cli/completion.bash; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _kiln "$1"; echo "${COMPREPLY[*]}"';
		const env = { ...farm.env, KILN_URL: farm.url, KILN_TOKEN: farm.token, XDG_CONFIG_HOME: farm.dir };
		for (const [typed, offered] of [
			["wo", "workspaces workers"],
			["admin users ", "add change password"],
			["logs 1 --st", "--step --stream"],
			["ls --state ", "queued running done"],
			["ls --verdict = c", "cancelled"],
			["ls --state =", "queued running done"],
			["workers hold --reason x w", "w1"],
			["run --recipe rocm", "rocm-gfx803"],
			["run ", ""],
			["exec -e A = b --im", "--image"],
			["exec -- ls --", ""],
		]) {
			const { stdout } = await exec("bash", ["-c", script, "-", bin("kiln"), ...typed.split(" ")], { env });
			assert.equal(stdout, `${offered}\n`, typed);
		}
	});

	it("writes man pages, and sample config files that the programs take", async () => {
		const made = await exec(process.execPath, ["man/build.mjs", bin(""), farm.path("man")]);
		assert.equal(made.status, 0, made.stderr);
		const read = (name) => readFileSync(farm.path("man", name), "utf8").replaceAll("\\-", "-");
		for (const { synopsis } of JSON.parse(await kiln("--help=json")))
			assert.ok(read("kiln.1").includes(synopsis));
		assert.match(read("kiln-agent.8"), /--token-file.*\n.*Required/);
		assert.match(read("kiln-server.8"), /--lease.*\n.*Default: 12h/);

		// With every default switched on, only the required settings are missing.
		for (const name of ["server", "agent"]) {
			const text = read(`${name}.conf`).replace(/^#([a-z-]+ = \d.*)/gm, "$1");
			assert.match(text, /^min-free = 256M$/m);
			const { stderr } = await exec(bin(`kiln-${name}`), ["--config", farm.write("sample.conf", text)]);
			assert.match(stderr, /is required/);
		}
	});
}
