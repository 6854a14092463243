// The log viewer.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { it } from "node:test";
import { checkAccess, press, signedIn } from "../support/browser.mjs";
import { withFarm } from "../support/farm.mjs";

const texts = (page) => page.locator(".row > span").allTextContents();
const line = (page, text) => page.getByRole("log").getByText(text, { exact: true });

withFarm("the log viewer", {}, (farm) => {
	it("draws as a terminal does, and keeps a redrawn line one line while it changes", async (t) => {
		const gate = farm.gate();
		const draw = String.raw`printf 'abcdef\rXY\n12345\b\b\033[Kz\n\033[1;31mred\nstill\033[0m \033[38;2;1;200;3mown\033[m\n'
			printf '\033]0;title\a\033[?25lplain \377\r\n'; for i in $(seq 700); do echo again; done
			printf '10%%'; ${gate.wait}; seq -f $'\r%g%%' 11 9000 | tr -d '\n'; printf '\r100%% \n'`;
		const run = await farm.submit({
			steps: [
				{ name: "first", run: "echo hidden" },
				{ name: "draw", run: draw },
			],
		});
		await farm.untilLog(run.jobs[0], /10%/);
		const page = await signedIn(t, farm, `/jobs/${run.jobs[0].id}`);
		await line(page, "10%").waitFor();
		await line(page, "XYcdef").waitFor();
		gate.open();
		await line(page, "[kiln] job passed").waitFor();
		assert.deepEqual((await texts(page)).slice(2, -1), [
			"XYcdef",
			"123z",
			"red",
			"still own",
			"plain \ufffd",
			"again",
			"100% ",
		]);
		assert.match(await page.getByRole("log").ariaSnapshot(), /again ?× 700/);
		const colour = (text) =>
			line(page, text)
				.last()
				.evaluate((span) => getComputedStyle(span).color);
		assert.deepEqual([await colour("still"), await colour("own")], [await colour("red"), "rgb(1, 200, 3)"]);
		assert.notEqual(await colour("red"), await colour("XYcdef"));

		await page.getByRole("button", { name: /first/, expanded: false }).click();
		await line(page, "hidden").waitFor();
		await checkAccess(page);
		const [download] = await Promise.all([
			page.waitForEvent("download"),
			press(page, "Download the raw log", "link"),
		]);
		assert.deepEqual(
			fs.readFileSync(await download.path()),
			(await farm.call("GET", `/jobs/${run.jobs[0].id}/log`)).bytes,
		);
		assert.deepEqual(page.complaints, []);
	});

	it("copies lines as they were printed, empty ones too, without their numbers", async (t) => {
		const run = await farm.expect("passed", {
			steps: [String.raw`printf 'first\n\n  same\n  same\nlast\n'`],
		});
		const page = await signedIn(t, farm, `/runs/${run.id}`);
		await line(page, "first").click({ position: { x: 1, y: 5 } });
		await line(page, "last").click({ modifiers: ["Shift"], position: { x: 36, y: 5 } });
		assert.equal(await page.evaluate(() => String(getSelection())), "first\n\n  same\nlast");
	});

	it("opens a rank's long log at its first error, scrolls in bounded memory, searches and links", async (t) => {
		const run = await farm.expect("failed", {
			steps: [
				{
					ranks: 2,
					run: `[ $RANK = 1 ] || exit 0; seq -f 'row %g' 50000; echo 'a.c:1:1: error: no'; seq -f 'tail %g' 5000; exit 1`,
				},
			],
		});
		const page = await signedIn(t, farm, `/runs/${run.id}`);
		const chosen = (text) => page.locator(".row[aria-current]").getByText(text, { exact: true }).waitFor();
		await chosen("a.c:1:1: error: no");
		assert.equal(
			await page.getByRole("link", { name: "rank1", exact: true }).getAttribute("aria-current"),
			"true",
		);

		const log = page.getByRole("log");
		await page.waitForFunction(
			(box) => {
				box.scrollTop -= 2000;
				return box.querySelector("[data-line='47000']");
			},
			await log.elementHandle(),
		);
		const rows = await texts(page);
		assert.ok(rows.length <= 1200);
		assert.deepEqual(
			rows,
			rows.map((_, i) => `row ${Number(rows[0].slice(4)) + i}`),
		);
		await log.press("Home");
		await line(page, "row 1").waitFor();
		await press(page, "Follow the end");
		await line(page, "tail 5000").waitFor();

		await page.keyboard.press("/");
		await page.keyboard.type("ROW 3141");
		await page.keyboard.press("Enter");
		await page.getByText("Match 1 of 11").waitFor();
		await chosen("row 3141");
		await page.keyboard.press("Enter");
		await chosen("row 31410");
		await page.reload();
		await chosen("row 31410");
		await press(page, "31412", "link");
		assert.match(page.url(), /stream=rank1&line=31412$/);
		assert.deepEqual(page.complaints, []);
	});

	it("updates ten logs in ten tabs, while other pages still load", async (t) => {
		const gate = farm.gate();
		const run = await farm.submit({
			steps: [{ ranks: 10, run: `echo before $RANK; ${gate.wait}; echo after $RANK; sleep 600` }],
		});
		await farm.untilRun(run, ({ jobs }) => jobs[0].streams.length === 11);
		const page = await signedIn(t, farm);
		const tabs = [];
		for (let rank = 0; rank < 10; rank++) {
			tabs.push(await page.context().newPage());
			// With the slow refresh stopped, only a hint can bring news.
			await tabs[rank].addInitScript("window.setInterval = () => 0");
			await tabs[rank].goto(`${farm.url}/#/runs/${run.id}?stream=rank${rank}`);
			await line(tabs[rank], `before ${rank}`).waitFor();
		}
		await page.close();
		gate.open();
		await Promise.all(tabs.map((tab, rank) => line(tab, `after ${rank}`).waitFor()));
		await press(tabs[0], "Machines", "link");
		await tabs[0].getByRole("region", { name: "w1" }).waitFor();
		assert.deepEqual(page.complaints, []);
	});
});
