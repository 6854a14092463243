// What the benchmarks share.
import { readFileSync } from "node:fs";

/** Seconds that the work takes. */
export async function timed(work) {
	const start = performance.now();
	await work();
	return (performance.now() - start) / 1000;
}

export const quantile = (values, share) =>
	[...values].sort((a, b) => a - b)[Math.floor(share * (values.length - 1))];

/** The most memory that a running program has had resident, in MiB. */
export const peakMemory = ({ child }) =>
	/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1] / 1024;

/** Prints a figure. One that misses `under` or `over` makes the benchmark's exit status 1. */
export function report(what, value, unit, { under, over } = {}) {
	const missed = value >= under || value < over;
	const target = under ? `under ${under}` : over && `at least ${over}`;
	console.log(
		`${what.padEnd(58)} ${value.toFixed(1).padStart(8)} ${unit.padEnd(7)}${target ? `${missed ? "MISSES" : "meets"} ${target}` : ""}`,
	);
	if (missed) process.exitCode = 1;
}

/** About a megabyte of what make and a compiler print. No two lines are the same. */
export function compilerOutput() {
	const lines = [];
	for (let n = 0; n < 1500; n++) {
		const file = `tensorflow/core/kernels/part${(n * 7919) % 211}/kernel_${((n * 2654435761) % 1e8).toString(36)}`;
		lines.push(
			`[ ${Math.floor(n / 16)}%] Building CXX object ${file}.cc.o`,
			`/usr/bin/g++ -O2 -std=c++17 -fPIC -Wall -Werror=return-type -DEIGEN_MAX_ALIGN_BYTES=64 -Iexternal/eigen -isystem /opt/rocm/include -c ${file}.cc -o ${file}.o`,
			`${file}.cc:${n % 977}:${n % 41}: warning: comparison of integer expressions of different signedness: 'int' and 'size_t' [-Wsign-compare]`,
			`  ${n % 977} |   for (int i = 0; i < inputs.size(); ++i) total += weights[i] * inputs[i];`,
			"      |                   ~~^~~~~~~~~~~~~~~",
		);
	}
	return `${lines.join("\n")}\n`;
}
