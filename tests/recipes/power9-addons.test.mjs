import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { it } from "node:test";
import { hosts } from "../support/hosts.mjs";
import { diagnoses, executed, withSite } from "./site.mjs";

function condaEnvironment(site, name) {
	const path = site.farm.path(name);
	cpSync(`${site.folder}/environment`, path, { recursive: true });
	cpSync(`${site.folder}/../common/bin/python3`, `${path}/bin/python3`);
	return path;
}

async function prepare(site) {
	site.standIn("ADDONS_GIT", "addons", "v0.9.1");
	site.params.CONDA_ENV = condaEnvironment(site, "wmlce");
	await site.startWorker("ac922", hosts.v100, ["--label=arch=ppc64le"]);
}

withSite("power9-addons", prepare, (site) => {
	it("builds with no GPU held, publishes the wheel, and runs an op on one V100", async () => {
		const { named } = await site.expect("passed");
		assert.deepEqual([named.build.devices, named["gpu-op"].devices], [[], [0]]);
		assert.deepEqual(await site.artifacts(named.build), [
			"addons/artifacts/tensorflow_addons-0.9.1-cp37-cp37m-linux_ppc64le.whl",
		]);
	});

	it("fails when Addons falls back to Python, or computes something else, and builds nothing again", async () => {
		site.faults("abi");
		const { named } = await site.expect("failed", {}, /custom op could not be loaded/);
		assert.deepEqual(executed(named.build), []);
		site.faults("wrong");
		await site.expect("failed", {}, /deviation.max/);
	});

	it("fails in an environment whose TF_CUDA_PATHS has no CUDA", async () => {
		const CONDA_ENV = condaEnvironment(site, "no-cudatoolkit-dev");
		rmSync(`${CONDA_ENV}/cuda`, { recursive: true });
		const { summary, named } = await site.expect("failed", { CONDA_ENV }, /'build'/);
		assert.match(summary, /cublas_api.h/);
		assert.equal(named["gpu-op"].verdict, "skipped");
	});

	it("needs its ppc line, its TF_CUDA_PATHS and its sm_70", async () => {
		const noPpc = await site.expectWithout(/ "ppc": ":cc-compiler-local",/, "failed");
		assert.deepEqual(diagnoses(noPpc.job), ["bazel-no-toolchain"]);
		assert.match((await site.expectWithout(/TF_CUDA_PATHS=\S+/, "failed")).summary, /cublas_api.h/);
		const noArch = await site.expectWithout(/, TF_CUDA_COMPUTE_CAPABILITIES: 7.0/, "failed");
		assert.deepEqual(diagnoses(noArch.named["gpu-op"]), ["cuda-no-kernel-image"]);
	});

	it("is refused without an environment", () => site.refused({ CONDA_ENV: "" }, /CONDA_ENV.*required/));
});
