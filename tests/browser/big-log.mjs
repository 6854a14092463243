// Usage: KILN_TEST_BIN=build/bin node tests/browser/big-log.mjs
// Measures opening, scrolling and searching a 1 GiB log that a real job has written.
import { readFileSync } from "node:fs";
import { loadavg } from "node:os";
import { signedIn } from "../support/browser.mjs";
import { Farm } from "../support/farm.mjs";

const WRITE = `awk 'BEGIN { while (size < 2^30) {
	line = sprintf("\\033[32m[%d]\\033[0m Compiling core/kernels/op_%x_%x.cc for gfx803; %.3fs local", ++n, rand() * 2^31, rand() * 2^31, rand() * 90)
	print line; size += length(line) + 1 } }'; echo the very end`;
const SCROLLED_FRAMES = 1800;

const farm = new Farm();
const cleanups = [];
const quantile = (values, part) =>
	[...values].sort((a, b) => a - b)[Math.floor(part * (values.length - 1))].toFixed(0);
const serverMiB = (name) =>
	(
		new RegExp(`${name}:\\s*(\\d+)`).exec(readFileSync(`/proc/${farm.server.child.pid}/status`, "utf8"))[1] /
		1024
	).toFixed(1);

/** From the start of the navigation to the frame after the one that has the last line. */
function noteOpening() {
	const look = () => {
		if (!document.querySelector("[role=log]")?.textContent.includes("the very end"))
			return requestAnimationFrame(look);
		requestAnimationFrame(() => (window.opened = performance.now()));
	};
	look();
}

async function scroll(box, frames) {
	const first = () => Number(box.querySelector(".row").dataset.line);
	const [from, gaps] = [first(), []];
	let starved = 0;
	for (let last = await new Promise(requestAnimationFrame); gaps.length < frames; ) {
		box.scrollTop -= 150;
		starved += box.scrollTop === 0;
		const time = await new Promise(requestAnimationFrame);
		gaps.push(time - last);
		last = time;
	}
	return { gaps, starved, lines: from - first() };
}

await farm.startServer();
try {
	await farm.startAgent("w1");
	const { id, jobs } = await farm.submit({ steps: [WRITE] });
	await farm.get(`/runs/${id}?wait=900`);
	const { lines, size } = await farm.get(`/jobs/${jobs[0].id}/log/outline`);
	console.log(`${size} bytes in ${lines} lines; load average ${loadavg()[0]}`);
	await farm.server.stop();
	await farm.startServer();

	const page = await signedIn({ after: (cleanup) => cleanups.push(cleanup) }, farm, "/runs", {
		viewport: { width: 1440, height: 900 },
	});
	const devtools = await page.context().newCDPSession(page);
	const heapMiB = async () => {
		await devtools.send("HeapProfiler.collectGarbage");
		const [{ usedSize }, { nodes }] = [
			await devtools.send("Runtime.getHeapUsage"),
			await devtools.send("Memory.getDOMCounters"),
		];
		return `${(usedSize / 2 ** 20).toFixed(1)} MiB of heap and ${nodes} nodes`;
	};
	await page.addInitScript(noteOpening);
	const openings = [];
	for (let round = 0; round < 9; round++) {
		await page.goto("about:blank");
		await devtools.send("Network.clearBrowserCache");
		await page.goto(`${farm.url}/#/runs/${id}`);
		openings.push(await (await page.waitForFunction(() => window.opened)).jsonValue());
	}
	console.log(
		`opens in ${quantile(openings, 0.5)} ms, ${quantile(openings, 1)} ms at worst; ${await heapMiB()}`,
	);

	const { gaps, starved, lines: passed } = await page.getByRole("log").evaluate(scroll, SCROLLED_FRAMES);
	const frames = [0.5, 0.95, 0.99].map((part) => quantile(gaps, part)).join(", ");
	console.log(
		`scrolled ${passed} lines; frames ${frames} ms (median, p95, p99); ${starved} without lines; ${await heapMiB()}`,
	);

	for (const query of ["q=the+very+end", "regex=1&q=very+[a-e]nd"]) {
		const began = performance.now();
		for (let next = ""; next !== null; )
			({ next } = await farm.get(`/jobs/${jobs[0].id}/log/search?${query}${next && `&cursor=${next}`}`));
		console.log(`searching all of it with ${query}: ${((performance.now() - began) / 1000).toFixed(1)} s`);
	}
	console.log(`the server's peak: ${serverMiB("VmHWM")} MiB; load average ${loadavg()[0]}`);
} finally {
	for (const cleanup of cleanups) await cleanup();
	await farm.stop();
}
