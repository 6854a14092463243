import assert from "node:assert/strict";
import { after, it } from "node:test";
import { Repository } from "../support/git.mjs";
import { Pjm } from "../support/pjm.mjs";
import { repository } from "./a64fx-tensorflow/scripts.mjs";
import { executed, withSite } from "./site.mjs";

const pjm = new Pjm({ groups: ["hp1"], units: ["unit1"], queues: ["small"], queueDelay: 0, killDelay: 0 });

async function prepare(site, farm) {
	const tensorflow = new Repository(farm, "tensorflow", repository);
	tensorflow.git("branch", "-m", "fujitsu_v2.1.0_for_a64fx");
	farm.write("tcsds/bin/fcc", '#!/bin/sh\n[ ! -e "$FAULTS/01" ]\n', 0o755);
	site.params = {
		TENSORFLOW_GIT: tensorflow.path,
		TCSDS_PATH: farm.path("tcsds"),
		RSCGRP: "small",
		PJSUB_OPTIONS: "-g hp1 -L rscunit=unit1",
	};
	await pjm.start();
	pjm.site.env = { FAULTS: site.env.FAULTS };
	await site.startWorker("login", {}, ["--batch=pjm", "--batch-poll=0.1"], pjm.env);
}

withSite("a64fx-tensorflow", prepare, (site, farm) => {
	after(() => pjm.stop());

	it("fails when script 01 builds no Python, though it exits 0", async () => {
		site.faults("01");
		const { job } = await site.expect("failed", {}, /'python'.*bin\/python3/);
		assert.deepEqual([job.steps[0].exit_code, pjm.jobs.length], [0, 1]);
	});

	it("runs 02, 03 and 10 again over their leftovers, and never a step that has passed", async () => {
		site.faults("02");
		assert.deepEqual(executed((await site.expect("failed")).job), ["python", "bazel"]);
		site.faults("03");
		assert.deepEqual(executed((await site.expect("failed")).job), ["bazel", "onednn"]);
		site.faults("slow-build");
		const slow = await site.submit();
		await farm.untilLog(slow.jobs[0], /sleep 600/);
		pjm.end(pjm.jobs.at(-1), "time limit");
		const late = await site.judge(slow, "failed", /'tensorflow'.*time limit/);
		assert.deepEqual(executed(late.job), ["onednn", "venv", "source", "tensorflow"]);
		site.faults("10");
		const resumed = await site.judge(site.resume(late, { WALLTIME: "8h" }), "failed");
		assert.deepEqual(executed(resumed.job), ["tensorflow", "install", "horovod", "resnet"]);
		assert.equal(pjm.jobs.at(-1).limit, 8 * 3600);
	});

	it("trains on 1, 4 and 32 processes in turn, and publishes the wheel", async () => {
		const { job } = await site.expect("passed");
		assert.deepEqual(executed(job), ["resnet", "train-1", "train-4", "train-32"]);
		const trainings = pjm.jobs.slice(-3);
		assert.deepEqual(
			trainings.map(({ nodes, unit, queue, group }) => [nodes, unit, queue, group]),
			[1, 1, 8].map((nodes) => [nodes, "unit1", "small", "hp1"]),
		);
		assert.ok(trainings[0].ended <= trainings[1].started && trainings[1].ended <= trainings[2].started);
		const { series } = await farm.get(`/jobs/${job.id}/metrics`);
		const losses = series.filter((each) => each.name === "loss");
		assert.deepEqual(
			losses.map((each) => each.points.length),
			Array(1 + 4 + 32).fill(25),
		);
		assert.deepEqual(await site.artifacts(job), [
			"tf_env/tf_pkg/tensorflow-2.1.0-cp38-cp38-linux_aarch64.whl",
		]);
	});

	it("fails for a NaN loss, and for one slow rank", async () => {
		site.faults("nan");
		await site.expect("failed", { PROCESSES: 1 }, /'train-1'.*nan/i);
		site.faults("slow-rank");
		await site.expect("failed", { PROCESSES: 4 }, /'train-4'.*throughput.median/);
	});
});
