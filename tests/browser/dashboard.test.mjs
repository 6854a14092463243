import assert from "node:assert/strict";
import { it } from "node:test";
import { openPage } from "../support/browser.mjs";
import { withFarm } from "../support/farm.mjs";

withFarm("the dashboard", {}, (farm) => {
	it("signs in by link, lists a new run, follows its log as text, and cancels it", async (t) => {
		const page = await openPage(t);
		await page.goto(`${farm.url}/#token=${farm.token}`);
		await page.getByText("No runs yet").waitFor();
		assert.ok(!page.url().includes(farm.token));

		const gate = farm.gate();
		const markup = "<img src=x onerror=alert(1)>";
		await farm.submit({
			name: markup,
			steps: [`echo '${markup}'; ${gate.wait}; printf '10%%\\r\\033[1m99%%\\n'; sleep 600`],
		});
		await page.getByRole("link", { name: markup }).click();
		const log = page.getByRole("log");
		await log.getByText(markup).waitFor();
		gate.open();
		await log.getByText("99%").waitFor();
		assert.ok((await log.textContent()).endsWith(`${markup}\n99%\n`));
		assert.equal(await page.locator("main img").count(), 0);

		page.on("dialog", (dialog) => dialog.accept());
		await page.getByRole("button", { name: "Cancel" }).click();
		await log.getByText("job cancelled").waitFor();
		await page.getByRole("link", { name: "Workers" }).click();
		await page.getByRole("row", { name: /w1 online/ }).waitFor();
		assert.deepEqual(page.complaints, []);
	});

	it("refuses a wrong token, and takes a right one", async (t) => {
		const page = await openPage(t);
		await page.goto(farm.url);
		for (const [token, role, name] of [
			["wrong", "alert"],
			[` ${farm.token} `, "heading", "Runs"],
		]) {
			await page.getByLabel("Token").fill(token);
			await page.getByRole("button", { name: "Sign in" }).click();
			await page.getByRole(role, { name }).waitFor();
		}
		assert.deepEqual(page.complaints, []);
	});
});
