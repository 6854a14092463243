// The work on which Kiln and its peers are compared, and the floors under it. A system has `counts`, `run`, `submit`, `finish`,
// `drain` and `check`, and may have `read` and `follow`. Each of them fails unless the job passed.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { exec } from "../support/programs.mjs";
import { compilerOutput, quantile, repeated, report, timed } from "./measure.mjs";

const LOG_SIZE = 100_000_000;

export function writeLog(farm) {
	const text = Buffer.from(
		`${compilerOutput()
			.repeat(120)
			.slice(0, LOG_SIZE - 1)}\n`,
	);
	assert.equal(text.length, LOG_SIZE);
	return { path: farm.write("output", text), sha256: createHash("sha256").update(text).digest("hex") };
}

async function shellTime(script) {
	return timed(async () => assert.equal((await exec("bash", ["-ec", script])).status, 0));
}

export async function floors(farm, log) {
	await farm.postgres("psql", "-c", "CREATE TABLE IF NOT EXISTS floor (n int)");
	const insert = farm.write("insert.sql", "INSERT INTO floor VALUES (1)");
	const commit = async () =>
		+/average = ([\d.]+)/.exec(await farm.postgres("pgbench", "-n", "-t500", "-Mprepared", "-f", insert))[1];
	const starts = async () => 5 * (await shellTime("for ((n = 0; n < 200; n++)); do bash -c true; done"));
	const start = report("floor: starting `bash -c true`", await repeated(5, starts), "ms");
	report("floor: a durable commit", await repeated(5, commit), "ms");
	report("floor: the log through a pipe", await repeated(5, () => shellTime(`cat ${log.path} | wc -c`)), "s");
	const gzip = report(
		"floor: `gzip -1` of the log",
		await repeated(3, () => shellTime(`gzip -1 <${log.path} | wc -c`)),
		"s",
	);
	return { start, gzip };
}

async function latency(system) {
	const times = await repeated(
		system.counts.latency + 5,
		async () => 1000 * (await timed(() => system.run("true"))),
	);
	report(`${system.name}: \`true\` to verdict, 99th percentile`, quantile(times.slice(5), 0.99), "ms");
	return report(`${system.name}: \`true\` to verdict`, times.slice(5), "ms");
}

export async function jobsASecond(system, count) {
	let runs;
	const time = await timed(async () => {
		runs = await repeated(count, () => system.submit("true"));
		await system.drain(runs);
	});
	await system.check(runs);
	return count / time;
}

async function logs(system, log) {
	const [writes, reads] = [[], []];
	await repeated(system.counts.logs, async () => {
		let run;
		const write = async () => {
			run = await system.submit(`cat ${log.path}`);
			await system.finish(run);
		};
		writes.push(await timed(write));
		const pieces = [];
		reads.push(await timed(() => system.read(run, (piece) => pieces.push(piece))));
		const whole = Buffer.concat(pieces);
		assert.equal(
			createHash("sha256")
				.update(system.unwrap?.(whole) ?? whole)
				.digest("hex"),
			log.sha256,
		);
	});
	return {
		write: report(`${system.name}: 100 MB log to verdict`, writes, "s"),
		read: system.local ? undefined : report(`${system.name}: reading it back`, reads, "s"),
	};
}

async function lines(system) {
	const delays = [];
	const count = system.counts.lines;
	await system.follow(`for n in $(seq ${count}); do sleep 0.1; echo at $EPOCHREALTIME.; done`, (piece) => {
		for (const [, at] of piece.toString().matchAll(/at (\d+\.\d+)\./g))
			delays.push(performance.timeOrigin + performance.now() - 1000 * at);
	});
	assert.equal(delays.length, count);
	return report(
		`${system.name}: printed line to follower`,
		delays,
		"ms",
		system.name === "Kiln" ? { under: 5 } : {},
	);
}

export async function measure(system, log, only = "") {
	const figures = {};
	if ("latency".includes(only)) figures.latency = await latency(system);
	if ("rate".includes(only)) {
		const rates = await repeated(3, () => jobsASecond(system, system.counts.jobs));
		figures.rate = report(`${system.name}: ${system.counts.jobs} jobs, submitted one by one`, rates, "a s");
	}
	if ("logs".includes(only)) Object.assign(figures, await logs(system, log));
	if ("lines".includes(only) && system.follow) figures.line = await lines(system);
	return figures;
}
