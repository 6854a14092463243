// `make bench-peers`: the same work on Buildbot and on Slurm's srun, and Kiln's ratios to them.
import assert from "node:assert/strict";
import { exec } from "../support/programs.mjs";
import { Slurm } from "../support/slurm.mjs";
import { Buildbot } from "./buildbot.mjs";
import { report } from "./measure.mjs";

/** A submission is one whole srun, whose output goes to a local file. */
class Srun {
	name = "srun";
	counts = { latency: 100, jobs: 50, logs: 3 };

	async start(farm) {
		this.output = farm.path("srun.out");
		this.slurm = await new Slurm().start();
		return this;
	}

	stop() {
		return this.slurm.stop();
	}

	async submit(command) {
		const args = [`--output=${this.output}`, "bash", "-c", command];
		return (await exec("srun", args, { env: this.slurm.env, cwd: "/" })).status;
	}

	finish(status) {
		assert.equal(status, 0);
	}

	async run(command) {
		this.finish(await this.submit(command));
	}

	drain() {}

	check(statuses) {
		statuses.forEach(this.finish);
	}
}

/** `measure` takes the peers, and resolves to Kiln's figures. */
export async function comparePeers(farm, measure) {
	const peers = [];
	let kiln;
	try {
		for (const peer of [new Buildbot(), new Srun()]) {
			peers.push(peer);
			await peer.start(farm);
		}
		kiln = await measure(peers);
	} finally {
		for (const peer of peers) await peer.stop();
	}
	const [buildbot, srun] = peers.map((peer) => peer.figures);
	for (const [what, ratio, over] of [
		["`true` to verdict, against Buildbot", buildbot.latency / kiln.latency, 18],
		["`true` to verdict, against srun", srun.latency / kiln.latency, 4],
		["jobs a second, against Buildbot", kiln.rate / buildbot.rate, 45],
		["100 MB log to verdict, against Buildbot", buildbot.write / kiln.write, 20],
		["reading it back, against Buildbot", buildbot.read / kiln.read, 10],
	])
		if (ratio) report(what, ratio, "times", { over });
}
