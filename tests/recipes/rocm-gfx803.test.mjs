import assert from "node:assert/strict";
import { it } from "node:test";
import { hosts } from "../support/hosts.mjs";
import { diagnoses, executed, withSite } from "./site.mjs";

async function prepare(site, farm) {
	const tensorflow = site.standIn("TENSORFLOW_GIT", "tensorflow", "r2.8-rocm-enhanced");
	tensorflow.git("checkout", "-qb", "develop-upstream");
	tensorflow.commit({ "tensorflow/supported.py": 'targets = ["gfx900"]\n' });
	site.standIn("ROCBLAS_GIT", "rocBLAS", "rocm-5.0.2");
	site.standIn("TENSILE_GIT", "Tensile", "rocm-5.0.2");
	farm.write("rocm/lib/librocblas.so", "hip_Cijk r9nano_Cijk\n");
	Object.assign(site.params, { ROCM_PATH: farm.path("rocm"), REPEATS: 1 });
	await site.startWorker("rx590", {
		files: { ...hosts.gfx803.files, "opt/rocm/.info/version": "5.0.2-72\n" },
	});
}

withSite("rocm-gfx803", prepare, (site, farm) => {
	it("passes when the stock rocBLAS shows the fault and the rebuilt one never does", async () => {
		const { jobs, named, summary } = await site.expect("passed", { REPEATS: 3 });
		const verdicts = (BLAS) => jobs.filter((job) => job.matrix.BLAS === BLAS).map((job) => job.verdict);
		assert.deepEqual(verdicts("stock"), ["passed", "failed", "failed"]);
		assert.deepEqual(verdicts("rebuilt"), ["passed", "passed", "passed"]);
		assert.match(summary, /BLAS=stock \(control\): 2 of 3 failed/);
		assert.deepEqual([named.tensorflow.devices, named.rocblas.devices, named.gpu.devices], [[], [], [0]]);
		assert.match(await farm.log(named.rocblas), /\(8,0,3\), \(9,0,0\)/);
		assert.equal((await site.artifacts(named.rocblas)).length, 2);
		assert.match((await site.artifacts(named.tensorflow))[0], /^wheel\/tensorflow-2.8.0.*whl$/);
	});

	it("is inconclusive on a card that never shows it, and patches Tensile without building TensorFlow again", async () => {
		site.faults("sound-card");
		const { named } = await site.expect("inconclusive", { TENSILE_PATCH: "yes", REPEATS: 2 });
		assert.deepEqual(executed(named.tensorflow), []);
		assert.match(await farm.log(named.rocblas), /= \[\(8,0,3\)\]$/m);
	});

	it("fails when the loader prefers the stock rocBLAS", async () => {
		site.faults("rpath");
		await site.expect("failed", {}, /rocBLAS in use: rebuilt/);
	});

	it("fails, and trains nothing, with a TensorFlow that ignores the card", async () => {
		const { named } = await site.expect("failed", { TENSORFLOW_REF: "develop-upstream" });
		assert.deepEqual([diagnoses(named.gpu), named.mnist.verdict], [["gpu-ignored"], "skipped"]);
	});

	it("needs the r9nano logic removed", async () => {
		await site.expectWithout(/remove: .*/, "failed", /-inf/, { REPEATS: 2 });
	});
});
