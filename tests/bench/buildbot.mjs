// Debian's Buildbot, as table.mjs drives a system: a master on the farm's PostgreSQL, and two workers of one build each.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { exec, start, until } from "../support/programs.mjs";
import { ask } from "./client.mjs";

// These ports are free, since the benchmark has a network namespace of its own.
const [WORKERS, API] = [19989, "http://127.0.0.1:18010/api/v2"];

const settings = (database) => `
from buildbot.plugins import schedulers, steps, util, worker
names = ["one", "two"]
step = steps.ShellCommand(name="run", command=["bash", "-c", util.Property("command")], logEnviron=False)
BuildmasterConfig = {
    "buildbotNetUsageData": None,
    "collapseRequests": False,
    "buildbotURL": "http://127.0.0.1:18010/",
    "titleURL": "http://127.0.0.1:18010/",
    "db": {"db_url": "${database}"},
    "www": {"port": "tcp:18010:interface=127.0.0.1", "avatar_methods": []},
    "protocols": {"pb": {"port": "tcp:${WORKERS}:interface=127.0.0.1"}},
    "workers": [worker.Worker(name, name, max_builds=1) for name in names],
    "builders": [util.BuilderConfig(name="any", workernames=names, factory=util.BuildFactory([step]))],
    "schedulers": [schedulers.ForceScheduler(name="force", builderNames=["any"], properties=[util.StringParameter(name="command")])],
}
`;

/** Debian does not package the web pages, and the API will not start without a plugin that claims to be them. */
function writePages(farm) {
	farm.write("pages/nopages.egg-info/PKG-INFO", "Metadata-Version: 1.0\nName: nopages\nVersion: 1\n");
	farm.write("pages/nopages.egg-info/entry_points.txt", "[buildbot.www]\nbase = nopages:app\n");
	farm.write(
		"pages/nopages.py",
		"from buildbot.www.plugin import Application\napp = Application(__name__, 'none')\n",
	);
	farm.write("pages/static/index.html", "");
	farm.write("pages/VERSION", "1");
	return farm.path("pages");
}

export class Buildbot {
	name = "Buildbot";
	counts = { latency: 40, jobs: 60, logs: 3 };
	#programs = [];

	async start(farm) {
		const database = `postgresql://kiln@/buildbot?host=${join(farm.data, "postgres")}`;
		const options = { env: { PYTHONPATH: writePages(farm) } };
		const prepare = async (program, ...args) => {
			const result = await exec(program, args, options);
			assert.equal(result.status, 0, result.stdout + result.stderr);
		};
		const launch = (program, name) =>
			this.#programs.unshift(start(program, ["start", "--nodaemon", farm.path(name)], options));
		await farm.postgres("psql", "-c", "CREATE DATABASE buildbot");
		await prepare("buildbot", "create-master", "--db", database, farm.path("master"));
		farm.write("master/master.cfg", settings(database));
		launch("buildbot", "master");
		const connected = () =>
			ask(`${API}/workers`).then(
				(all) => all.workers.filter((each) => each.connected_to.length).length,
				() => -1,
			);
		await until("the master answers", async () => (await connected()) >= 0);
		for (const name of ["one", "two"]) {
			await prepare("buildbot-worker", "create-worker", farm.path(name), `127.0.0.1:${WORKERS}`, name, name);
			launch("buildbot-worker", name);
		}
		await until("both workers have joined", async () => (await connected()) === 2);
		return this;
	}

	async stop() {
		for (const program of this.#programs) await program.stop();
	}

	async submit(command) {
		const body = { jsonrpc: "2.0", id: 1, method: "force", params: { command } };
		const { result } = await ask(`${API}/forceschedulers/force`, {
			body,
			headers: { "Content-Type": "application/json" },
		});
		return Object.values(result[1])[0];
	}

	/** Its API has no long poll. Asking more often would take processor time from the master. */
	async finish(request) {
		for (let wait = 10; ; wait = Math.min(1.05 * wait, 200)) {
			const [{ complete, results }] = (await ask(`${API}/buildrequests/${request}`)).buildrequests;
			if (complete) return assert.equal(results, 0);
			await pause(wait);
		}
	}

	async run(command) {
		await this.finish(await this.submit(command));
	}

	async drain(requests) {
		for (const request of requests.slice(-2).reverse()) await this.finish(request);
	}

	async check(requests) {
		for (const request of requests) await this.finish(request);
	}

	async logRequest(request) {
		const [{ buildid }] = (await ask(`${API}/buildrequests/${request}/builds`)).builds;
		return [`${API}/builds/${buildid}/steps/run/logs/stdio/raw`];
	}

	/** The step's output, less the lines that Buildbot puts round it. */
	unwrap(log) {
		return log.subarray(log.indexOf("[ 0%] Building"), log.lastIndexOf("program finished with exit code"));
	}
}
