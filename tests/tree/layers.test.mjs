// Holds each #include to the layers of docs/architecture.md.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { filesUnder } from "./files.mjs";

/** A header, and the only files that may include it. */
const rules = [
	[/^libpq/, /^server\/db\//],
	[/^microhttpd/, /^server\/http\//],
	[/^git2/, /^server\/git\//],
	[/^curl\//, /^common\/client\//],
	[/^(server\/|sodium|archive)/, /^server\//],
	[/^server\/(api|tasks)\//, /^server\/(api\/|tasks\/|main\.c)/],
	[/^server\/service\//, /^server\/(api\/|tasks\/|service\/|\w+\.c)/],
	[/^server\/store\//, /^server\/(api\/|tasks\/|service\/|store\/|\w+\.c)/],
	[/^sql\//, /^server\/store\//],
	[/^workers\//, /^workers\//],
	[/^workers\/agent\//, /^workers\/agent\//],
	[/^workers\/supervisor\//, /^workers\/supervisor\//],
	[/^common\/client\//, /^(common\/client|server|cli|workers\/agent)\//],
	[/^cli\//, /^cli\//],
];

it("includes nothing against the layers", () => {
	const includes = ["cli", "common", "server", "workers"]
		.flatMap((folder) => filesUnder(folder, ".c", ".h"))
		.flatMap((file) =>
			[...readFileSync(file, "utf8").matchAll(/^#include [<"](.*)[>"]/gm)].map(([, header]) => ({
				file,
				header,
			})),
		);
	for (const [headers, users] of rules) {
		const uses = includes.filter(({ header }) => headers.test(header));
		assert.ok(uses.length, `nothing includes ${headers}`);
		assert.deepEqual(
			uses.filter(({ file }) => !users.test(file)),
			[],
		);
	}
});
