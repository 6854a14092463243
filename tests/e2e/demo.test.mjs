import assert from "node:assert/strict";
import { dirname } from "node:path";
import { it } from "node:test";
import { Farm } from "../support/farm.mjs";
import { bin, exec, start, until } from "../support/programs.mjs";

it("the demo passes its example, gives a link that works, and leaves nothing running", async (t) => {
	const farm = new Farm();
	const env = { ...farm.env, KILN_DATA: farm.data, KILN_LISTEN: "127.0.0.1:0" };
	const demo = start("scripts/demo.sh", [dirname(bin("kiln"))], { env, detached: true });
	t.after(() => demo.stop().then(() => farm.stop()));
	await until("it gives the link", () => demo.stdout.includes("#token=") || demo.child.exitCode !== null);
	assert.match(demo.stdout, /epoch 12\/12 loss/, demo.stderr);
	[, farm.url, farm.token] = /(http:\S+)\/#token=(\S+)/.exec(demo.stdout);
	const { verdict, job } = await farm.finish({ id: 1 });
	assert.deepEqual([verdict, job.sources.trainer.commit.length], ["passed", 40]);
	assert.equal((await farm.get(`/jobs/${job.id}/artifacts`)).items[0].path, "train");

	const { jobs } = await farm.submit({ steps: [`echo up; exec -a ${farm.dir}/sleeper sleep 600`] });
	await farm.untilLog(jobs[0], /^up$/m);
	process.kill(-demo.child.pid, "SIGINT");
	assert.equal((await demo.done).status, 0);
	assert.equal((await exec("pgrep", ["-af", farm.dir])).stdout, "");
});
