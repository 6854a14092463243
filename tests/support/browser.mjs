// A headless Chromium that talks only to the farm under test.
import { chromium } from "playwright-core";
import { exec } from "./programs.mjs";

/** `page.complaints` gathers script errors and policy violations. */
export async function openPage(t, options = {}) {
	const browser = await chromium.launch({
		executablePath: (await exec("sh", ["-c", "command -v chromium"])).stdout.trim(),
		args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
	});
	t.after(() => browser.close());
	const page = await browser.newPage(options);
	page.setDefaultTimeout(60_000);
	page.complaints = [];
	page.on("pageerror", (error) => page.complaints.push(error.message));
	page.on(
		"console",
		(message) => /Content Security/.test(message.text()) && page.complaints.push(message.text()),
	);
	return page;
}
