// Real CUDA jobs under a rootless agent. The host needs nvcc, and its first GPU must be free.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { before, it } from "node:test";
import { withFarm } from "../support/farm.mjs";
import { exec, start, succeed, until } from "../support/programs.mjs";
import { startRootless } from "../support/rootless.mjs";

const source = (name) => ({ [name]: readFileSync(`tests/optional/cuda/${name}`, "utf8") });
const query = (what) => succeed("nvidia-smi", ["--format=csv,noheader,nounits", "--id=0", `--query-${what}`]);
const diagnoses = (run) => run.job.diagnoses.map(({ id }) => id);
const noTorch = (await exec("python3", ["-c", "import torch"])).status !== 0 && "python3 has no PyTorch";
const devices = { kind: "cuda" };
const ENDLESS = "0.001 100000";

withFarm("a real NVIDIA GPU", { agents: {} }, (farm) => {
	const join = () => startRootless(farm, "gpu", ["--slots=4", "--sample-every=0.3"]);
	const worker = async () => (await farm.get("/workers")).items[0];
	let agent, built;

	/** A job that runs the built program. */
	const fit = (args, step, more) => ({
		devices,
		inputs: { built: { run: built.id, job: "main" } },
		steps: [{ run: `$KILN_INPUTS/built/fit ${args}`, ...step }],
		...more,
	});
	const startOutside = () => start(farm.path("fit"), ENDLESS.split(" "));

	before(async () => {
		agent = await join();
		built = await farm.expect("passed", {
			devices: { ...devices, count: 0 },
			files: source("fit.cu"),
			steps: [{ run: "nvcc -arch=$KILN_DEVICE_ARCH fit.cu -o fit", publish: "fit" }],
		});
		farm.write("fit", (await farm.call("GET", `/jobs/${built.job.id}/artifacts/fit`)).bytes, 0o755);
	});

	it("finds the card, the driver and the toolkit", async (t) => {
		const { facts, devices } = await worker();
		const [model, memory, driver] = (await query("gpu=name,memory.total,driver_version")).split(", ");
		t.diagnostic(JSON.stringify({ facts, devices }));
		assert.deepEqual([devices[0].model, devices[0].memory_mb, devices[0].healthy], [model, +memory, true]);
		assert.equal(facts.nvidia_driver, driver);
		assert.ok(facts.cuda.startsWith(/release ([\d.]+),/.exec(await succeed("nvcc", ["--version"]))[1]));
		const input = "#include <cudnn_version.h>\nCUDNN_MAJOR CUDNN_MINOR CUDNN_PATCHLEVEL";
		const cudnn = await exec("cpp", ["-P"], { input });
		if (cudnn.status === 0) assert.equal(facts.cudnn, cudnn.stdout.trim().replaceAll(" ", "."));
	});

	it("runs a kernel, and records the device's load", async (t) => {
		const run = await farm.expect(
			"passed",
			fit("0.1 150", { check: ["loss.last < 0.001", "loss.count == 150"] }),
		);
		const { series } = await farm.get(`/jobs/${run.job.id}/metrics`);
		const peak = (wanted) => Math.max(...series.find(({ name }) => name === wanted).points.map(([, y]) => y));
		t.diagnostic(series.map(({ name }) => `${name} up to ${peak(name)}`).join(", "));
		assert.ok(peak("device_memory_mb") >= 1024);
		assert.ok(peak("device_busy") > 0);
		assert.deepEqual(run.job.warnings, []);
	});

	it("hides the GPU from a job that holds none", async () => {
		const run = await farm.expect("failed", fit("0.1 1", {}, { devices: undefined }));
		assert.deepEqual(diagnoses(run), ["no-gpu-visible"]);
	});

	it("stops a training that diverges behind a script that exits 0", async () => {
		await farm.expect("failed", fit("1000 100000 & exit 0"), /loss/);
		assert.equal(await query("compute-apps=pid"), "");
	});

	it("names a kernel that was built for another card", async () => {
		const [{ arch }] = (await worker()).devices;
		const codes = (await succeed("nvcc", ["--list-gpu-code"])).split("\n");
		const other = codes.find((code) => code.slice(0, -1) !== arch.slice(0, -1)).replace("sm_", "");
		const run = await farm.expect("failed", {
			devices,
			files: source("fit.cu"),
			steps: [`nvcc -gencode arch=compute_${other},code=sm_${other} fit.cu -o fit`, "./fit 0.1 1"],
		});
		assert.deepEqual(diagnoses(run), ["cuda-no-kernel-image"]);
	});

	it("keeps a job through its agent's death, and frees the card when it is cancelled", async () => {
		const { devices } = await worker();
		const first = await farm.submit(fit(ENDLESS));
		await farm.untilLog(first.jobs[0], /step 5 /);
		const all = await farm.submit(fit("0.1 5", {}, { devices: { kind: "cuda", count: devices.length } }));
		assert.match(all.reason, /held/);
		await agent.stop("SIGKILL");
		agent = await join();
		await farm.untilLog(first.jobs[0], /step 100 /);
		await farm.ok("POST", `/runs/${first.id}/cancel`);
		const [cancelled, next] = [await farm.finish(first), await farm.finish(all)];
		assert.deepEqual([cancelled.verdict, cancelled.job.attempt, next.verdict], ["cancelled", 1, "passed"]);
		assert.deepEqual([cancelled.job.warnings, next.job.warnings], [[], []]);
		assert.equal(await query("compute-apps=pid"), "");
	});

	it("grants no card that somebody outside the farm computes on", async (t) => {
		const outside = startOutside();
		t.after(() => outside.stop());
		t.diagnostic(await until("the server knows", async () => (await worker()).devices[0].outside));
		const count = (await worker()).devices.length;
		const run = await farm.submit(fit("0.1 5", {}, { devices: { ...devices, count } }));
		assert.match(run.reason, /outside/);
		await outside.stop();
		assert.equal((await farm.finish(run)).verdict, "passed");
	});

	it("marks a job that such work has disturbed", async (t) => {
		const count = (await worker()).devices.length;
		const run = await farm.submit(fit(ENDLESS, {}, { devices: { ...devices, count } }));
		await farm.untilLog(run.jobs[0], /step 1 /);
		const outside = startOutside();
		t.after(() => outside.stop());
		t.after(() => farm.ok("POST", `/runs/${run.id}/cancel`));
		await farm.untilLog(run.jobs[0], /shared with work from outside the farm/);
		await farm.untilRun(run, ({ jobs }) => jobs[0].disturbed);
	});

	it("trains with PyTorch, and names a full memory", { skip: noTorch }, async () => {
		const job = { devices, files: source("train.py") };
		const check = ["accuracy.last >= 0.9", "loss.last < 0.2 * loss.first"];
		await farm.expect("passed", { ...job, steps: [{ run: "python3 train.py", check, publish: "model.pt" }] });
		const greedy = await farm.expect("failed", { ...job, steps: ["python3 train.py greedy"] });
		assert.deepEqual(diagnoses(greedy), ["gpu-out-of-memory"]);
	});
});
