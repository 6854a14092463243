import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { it } from "node:test";
import { withFarm } from "../support/farm.mjs";
import { Repository } from "../support/git.mjs";
import { until } from "../support/programs.mjs";

withFarm("reuse and resume", { server: ["--allow-local-git"], agents: { w1: [], w2: [] } }, (farm) => {
	const resume = async (run, body, query = "") =>
		farm.finish(await farm.ok("POST", `/runs/${run.id}/resume${query}`, { body }));

	/** Seven steps that each note that they ran. `texts` adds to a step's script, by its number. */
	function build({ texts = {}, reuse = true, ...more } = {}) {
		const steps = [1, 2, 3, 4, 5, 6, 7].map((n) => ({
			name: `s${n}`,
			run: `printf ${n} >> ${farm.path("ran")}; [ ${n} = 1 -o -e out${n - 1} ]; touch out${n}; ${texts[n] ?? ""}`,
			makes: `out${n}`,
			params: n === 7 ? ["LAST"] : [],
			reuse,
		}));
		return { params: { LAST: "a" }, steps, ...more };
	}

	/** Which steps have run since the last call. */
	function ran() {
		const steps = existsSync(farm.path("ran")) ? readFileSync(farm.path("ran"), "utf8") : "";
		rmSync(farm.path("ran"), { force: true });
		return steps;
	}

	async function runs(file, steps, why, query) {
		const run = await farm.expect("passed", file, null, query);
		assert.equal(ran(), steps);
		if (why) assert.match(run.log, why);
		return run;
	}

	it("costs only what failed or changed", async () => {
		const workspace = "seven";
		const failed = await farm.expect("failed", build({ workspace, texts: { 6: "false" } }));
		assert.equal(ran(), "123456");
		const resumed = await resume(failed, build({ workspace }));
		assert.deepEqual([resumed.verdict, resumed.resumed_from, ran()], ["passed", failed.id, "67"]);
		assert.deepEqual(
			resumed.job.steps.map((step) => step.reused),
			[true, true, true, true, true, false, false],
		);
		await runs(build({ workspace }), "");
		await runs(build({ workspace }), "7", /not reused: its params have changed/, "?param.LAST=b");
		await runs(
			build({ workspace, texts: { 3: "true" } }),
			"34567",
			/its own text has changed[\s\S]*a step before it has changed/,
		);
	});

	it("says why a step runs again, for each kind of input", async () => {
		const repo = new Repository(farm, "kinds", { f: "" });
		const file = build({ workspace: "kinds" });
		await runs(file, "1234567", /has not run in this workspace/);
		for (const [more, why] of [
			[{ setup: "true" }, /its setup has/],
			[{ env: { A: "1" } }, /its env has/],
			[{ files: { a: "1" } }, /files have/],
			[{ sources: { src: { git: repo.path } } }, /commit/],
		])
			await runs(Object.assign(file, more), "1234567", why);
		await runs(file, "");
		repo.commit();
		await runs(file, "1234567", /commit/);
		await farm.expect("passed", { workspace: "kinds", steps: ["rm out5"] });
		await runs(file, "567", /nothing matches out5[\s\S]*step 's5' has run since/);
	});

	it("runs again on another dataset, and not for one more", async () => {
		const agent = await farm.startAgent(
			"data",
			["a", "b"].map((name) => `--dataset=${name}=${farm.write(name, "")}`),
		);
		await runs(build({ workspace: "data", datasets: "a" }), "1234567");
		await runs(build({ workspace: "data", datasets: ["a", "b"] }), "");
		await runs(build({ workspace: "data", datasets: "b" }), "1234567", /datasets have changed/);
		await agent.stop();
	});

	it("never takes a failed attempt's outputs, or what came after them, for done", async () => {
		const file = build({ workspace: "spoilt", texts: { 4: `[ ! -e ${farm.path("flaky")} ]` } });
		await runs(file, "1234567");
		await farm.expect("passed", { workspace: "spoilt", steps: ["rm out4"] });
		farm.write("flaky", "");
		await farm.expect("failed", file);
		assert.equal(ran(), "4");
		rmSync(farm.path("flaky"));
		await runs(file, "4567", /last execution did not pass/);
	});

	it("does not reuse a product that another step has replaced", async () => {
		const step = (name, makes) => ({
			name,
			when: { T: name },
			run: `echo ${name} > out.whl`,
			makes,
			reuse: true,
		});
		for (const [n, [cuda, rocm]] of [
			["*.whl", "*.whl"],
			["**/*.whl", "out.*"],
		].entries()) {
			const steps = [step("cuda", cuda), step("rocm", rocm), "grep $T out.whl"];
			for (const T of ["cuda", "rocm", "cuda"])
				await farm.expect("passed", { params: { T }, workspace: `variants-${n}`, steps });
		}
	});

	it("gives a step that runs again its files as they were, and keeps a reused step's edits", async () => {
		const fill = (name) => ({ run: `sed -i s/@/$${name}/ ${name}`, params: name, reuse: true });
		const steps = [{ run: "true", params: [] }, fill("A"), fill("B"), '[ "$(cat A B)" = $A$B ]'];
		const file = { params: { A: "a", B: "b" }, workspace: "templates", files: { A: "@", B: "@" }, steps };
		for (const query of ["", "", "?param.B=2", "?param.A=1"]) await farm.expect("passed", file, null, query);
	});

	it("installs again into a folder that was made anew, by an earlier step or job", async () => {
		const venv = { run: "mkdir venv", makes: "venv" };
		const install = [{ run: "touch venv/torch", reuse: true }, "ls venv/torch"];
		const jobs = {
			a: { workspace: "venv", steps: [{ ...venv, reuse: true }] },
			b: { workspace: "venv", needs: "a", steps: install },
		};
		const single = { workspace: "venv", steps: [venv, ...install] };
		const always = { jobs: { ...jobs, a: { workspace: "venv", steps: [venv] } } };
		for (const file of [
			{ jobs },
			{ workspace: "venv", steps: ["rm -r venv"] },
			{ jobs },
			single,
			single,
			always,
			always,
		])
			await farm.expect("passed", file);
	});

	it("keeps a folder that a dependent job only adds to", async () => {
		const make = (run, makes) => [
			{ run: `printf x >> ${farm.path("ran")}; ${run} ${makes}`, makes, reuse: true },
		];
		const jobs = {
			build: { workspace: "nested", steps: make("mkdir", "build") },
			pack: { workspace: "nested", needs: "build", steps: make("touch", "build/a.deb") },
		};
		await runs({ jobs }, "xx");
		await runs({ jobs }, "");
	});

	it("builds again after a job that it needs only through another", async () => {
		const pack = [{ run: "cp lib app", makes: "app", params: [], reuse: true }, "cmp lib app"];
		const jobs = {
			build: { workspace: "indirect", steps: [{ run: "echo $V > lib", reuse: true }] },
			test: { needs: "build", steps: ["true"] },
			pack: { workspace: "indirect", needs: "test", steps: pack },
		};
		for (const [V, reused] of [
			[1, false],
			[1, true],
			[2, false],
		])
			assert.equal((await farm.expect("passed", { params: { V }, jobs })).jobs[2].steps[0].reused, reused);
	});

	it("does not reuse a step whose work was undone while `when` left it out", async () => {
		const steps = [
			{ run: "mkdir build", makes: "build", params: "A", reuse: true },
			{ run: "touch build/fixed", when: { FIX: "yes" }, reuse: true },
			"[ $FIX = no -o -e build/fixed ]",
		];
		const file = { params: { A: "1", FIX: "yes" }, workspace: "dropped", steps };
		for (const query of ["", "?param.A=2&param.FIX=no", "?param.FIX=no", "", "?param.FIX=no"])
			await farm.expect("passed", file, null, query);
		assert.equal((await farm.expect("passed", file)).job.steps[1].reused, true);
	});

	it("reuses nothing across repeats, and hides the params that a step does not list", async () => {
		await runs(
			build({ workspace: "repeats", repeat: 2, texts: { 1: '[ -z "${LAST+x}" ]' } }),
			"12345671234567",
			/has not run/,
		);
	});

	it("resumes in the held workspace, without `reuse`, at the same commit and with the same params", async () => {
		const repo = new Repository(farm, "held", { f: "first" });
		const file = (texts) => build({ reuse: false, sources: { src: { git: repo.path, ref: "main" } }, texts });
		const first = await farm.expect("failed", file({ 4: "false" }), null, "?param.LAST=given");
		repo.commit({ f: "second" });
		const second = await resume(first, file({ 6: "false" }));
		const again = await resume(second);
		assert.equal(ran(), "1234" + "456" + "6");
		const last = await resume(again, file({ 7: "grep first src/f; [ $LAST = given ]; pwd" }));
		assert.deepEqual([last.verdict, last.job.worker, ran()], ["passed", first.job.worker, "67"]);
		await until("the held workspace is gone", () => !existsSync(/^\/.*workspace$/m.exec(last.log)[0]));
		assert.match((await resume(first)).log, /earlier workspace is gone/);
		ran();
	});

	it("carries over the jobs that passed, with their artifacts", async () => {
		const file = (last, first = "") => ({
			jobs: {
				build: {
					steps: [{ run: `printf b >> ${farm.path("ran")}; echo wheel > w; ${first}`, publish: "w" }],
				},
				test: {
					needs: "build",
					matrix: { N: [1, 2] },
					steps: [`printf $N >> ${farm.path("ran")}; grep wheel $KILN_INPUTS/build/w; [ $N = 1 ] || ${last}`],
				},
			},
		});
		const flag = `[ -e ${farm.path("mended")} ]`;
		const failed = await farm.expect("failed", file(flag));
		ran();
		farm.write("mended", "");
		const resumed = await resume(failed);
		assert.deepEqual([resumed.counts, ran(), resumed.job.carried_from], [{ passed: 3 }, "2", failed.job.id]);
		assert.equal((await farm.get(`/jobs/${resumed.job.id}/artifacts`)).items[0].origin.run, failed.id);
		assert.deepEqual([(await resume(resumed)).verdict, ran()], ["passed", ""]);
		await resume(resumed, file(flag, "true"));
		assert.equal([...ran()].sort().join(""), "12b");
	});

	it("carries over a job in a kept workspace, unless another is to build on its files", async () => {
		const note = (text) => `printf ${text} >> ${farm.path("ran")}`;
		const make = { workspace: "carried", steps: [{ run: `${note("m")}; touch w`, makes: "w" }] };
		const trials = { needs: "make", repeat: 3, steps: [`${note("$KILN_REPEAT")}; [ $KILN_REPEAT != 2 ]`] };
		const cells = {
			workspace: "carried",
			matrix: { N: [1, 2] },
			steps: [note("a"), `${note("$N")}; [ $N = 1 ]`],
		};
		const user = { workspace: "carried", needs: "make", steps: [`[ -e w ] && ${note("u")}; false`] };
		for (const [file, again] of [
			[{ jobs: { make, trials } }, "2"],
			[cells, "2"],
			[{ jobs: { make, user } }, "mu"],
		]) {
			const failed = await farm.expect("failed", file);
			await farm.expect("passed", { jobs: { tidy: { workspace: "carried", steps: ["rm -f w"] } } });
			ran();
			await resume(failed);
			assert.equal(ran(), again);
		}
	});

	it("gives a control arm in a kept workspace another chance to show the fault", async () => {
		const steps = [{ run: `[ $ARM = new ] || cat ${farm.write("luck", "fine")}`, forbid: "fault" }];
		const file = { workspace: "control", matrix: { ARM: ["new", "old"] }, control: { ARM: "old" }, steps };
		const first = await farm.expect("inconclusive", file);
		farm.write("luck", "fault");
		const second = await resume(first);
		assert.equal(second.verdict, "passed");
		const { jobs } = await resume(second);
		assert.deepEqual(
			jobs.map(({ steps: [step] }) => `${step.verdict} ${step.reused}`),
			["passed true", "failed false"],
		);
	});

	it("runs again when its inputs differ, and publishes again when it is reused", async () => {
		const file = (text) => ({
			jobs: {
				make: { steps: [{ run: `echo ${text} > f`, publish: "f" }] },
				use: {
					needs: "make",
					workspace: "inputs",
					steps: [
						{ run: `printf u >> ${farm.path("ran")}; cp $KILN_INPUTS/make/f g`, reuse: true, publish: "g" },
					],
				},
			},
		});
		await runs(file("a"), "u");
		const { jobs } = await runs(file("a"), "");
		assert.equal(await farm.get(`/jobs/${jobs[1].id}/artifacts/g`), "a\n");
		await runs(file("b"), "u");
	});

	it("does not trust files that another job left half written", async () => {
		const steps = [{ run: "mkdir d", reuse: true, publish: "f" }];
		const file = (files) => ({ workspace: "half", files, steps });
		await farm.expect("passed", file({ f: "mine" }));
		assert.notEqual((await farm.run(file({ f: "other", d: "a folder is in its way" }))).verdict, "passed");
		const { job } = await farm.expect("passed", file({ f: "mine" }));
		assert.equal(await farm.get(`/jobs/${job.id}/artifacts/f`), "mine");
	});

	it("gives the artifacts and metrics of the attempt that it carries over", async () => {
		const steps = [
			{
				run: "echo loss: $KILN_ATTEMPT; [ $KILN_ATTEMPT = 2 ] || { kill $PPID; sleep 600; }; touch f",
				publish: "f",
			},
		];
		const first = await farm.expect("passed", { steps });
		const { job } = await resume(first);
		const [{ origin }] = (await farm.get(`/jobs/${job.id}/artifacts`)).items;
		assert.deepEqual([origin.job, origin.attempt], [first.job.id, 2]);
		for (const query of ["", `?attempt=${job.attempt}`])
			assert.deepEqual((await farm.get(`/jobs/${job.id}/metrics${query}`)).series[0].points, [[1, 2]]);
		await farm.refused(404, /no attempt 2/, "GET", `/jobs/${job.id}/metrics?attempt=2`);
	});

	it("lets only the owner change a run, and only once it is done", async () => {
		const token = await farm.user("ann");
		const run = await farm.submit({ requires: { site: "none" }, steps: ["true"] }, "", { token });
		await farm.refused(409, /not done/, "POST", `/runs/${run.id}/resume`, { token });
		await farm.ok("POST", `/runs/${run.id}/cancel`);
		await farm.refused(403, /only ann/, "POST", `/runs/${run.id}/resume`, { token: await farm.user("bob") });
		await farm.refused(403, /with changes/, "POST", `/runs/${run.id}/resume`, { body: "steps: [env]" });
		const resumed = await farm.kiln(["resume", `${run.id}`, "-"], {
			input: "steps: [ls]",
			env: { KILN_TOKEN: token },
		}).done;
		assert.equal(resumed.status, 0, resumed.stderr);
	});

	it("compares two runs", async () => {
		const repo = new Repository(farm, "compared", { f: "" });
		const file = { params: { L: 1 }, sources: { src: { git: repo.path } }, steps: ["echo loss: $L.5"] };
		const a = await farm.expect("passed", file);
		const commit = repo.commit();
		const b = await farm.expect("passed", file, null, "?param.L=2");
		const { differences } = await farm.get(`/runs/${a.id}/compare/${b.id}`);
		assert.deepEqual(
			differences
				.filter(({ kind }) => kind !== "seconds" && kind !== "worker")
				.map((row) => [row.kind, row.a, row.b]),
			[
				["param", "1", "2"],
				["commit", repo.first, commit],
				["metric", 1.5, 2.5],
			],
		);
		assert.match(
			(await farm.kiln(["diff", `${a.id}`, `${b.id}`]).done).stdout,
			/param L: 1 -> 2\nJob main\n/,
		);
	});
});
