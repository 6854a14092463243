// `make test-slurm`: batch steps on a real Slurm.
import assert from "node:assert/strict";
import { after, before, it } from "node:test";
import { batchCases, inBatch } from "../support/batch-cases.mjs";
import { withFarm } from "../support/farm.mjs";
import { Slurm } from "../support/slurm.mjs";

let slurm;
before(async () => {
	slurm = await new Slurm().start();
});
after(() => slurm.stop());

withFarm("batch steps on Slurm", { agents: {} }, (farm) => {
	const startAgent = () => farm.startAgent("login", ["--batch=slurm", "--batch-poll=0.3"], slurm.env);
	before(startAgent);

	batchCases(farm, {
		submit: "sbatch",
		id: "$SLURM_JOB_ID",
		ended: "COMPLETED",
		cancelled: "CANCELLED",
		twoTasks: "#SBATCH -n2 -o mine.out  # two",
		launcher: "srun",
		rank: "SLURM_PROCID",
		refusal: /sbatch refused the job: .*invalid partition/i,
		jobs: () => slurm.jobs(),
		async restartAgent(meanwhile) {
			await farm.agents.at(-1).stop("SIGKILL");
			await meanwhile();
			await startAgent();
		},
	});

	it("says why a job waits, and deletes one that is held", async () => {
		const run = await farm.submit(inBatch("true", { batch: { queue: "closed" } }));
		const { jobs } = await farm.untilRun(run, (now) =>
			/waits in the Slurm queue .*PartitionDown/.test(now.reason),
		);
		await slurm.run("scontrol", "hold", jobs[0].steps[0].batch_id);
		assert.match((await farm.finish(run)).reason, /is held in state PENDING \(JobHeld/);
		assert.equal((await slurm.jobs()).at(-1).state, "CANCELLED");
	});

	it("outlasts the controller's absence", async () => {
		const gate = farm.gate();
		const run = await farm.submit(inBatch(`echo up; ${gate.wait}`));
		await farm.untilLog(run.jobs[0], /^up$/m);
		await slurm.stopController();
		await farm.untilRun(run, (now) => /Slurm does not answer/.test(now.reason));
		await slurm.startController();
		gate.open();
		assert.equal((await farm.finish(run)).verdict, "passed");
	});
});
