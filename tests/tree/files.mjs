import { readdirSync } from "node:fs";
import { join } from "node:path";

/** The paths, at any depth, that have one of those endings. */
export const filesUnder = (folder, ...endings) =>
	readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
		const path = join(folder, entry.name);
		if (entry.isDirectory()) return filesUnder(path, ...endings);
		return endings.some((ending) => path.endsWith(ending)) ? [path] : [];
	});
