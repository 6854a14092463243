// Prints the OpenAPI description as one JSON document. A `$ref` to a whole file is replaced by
// that file's contents, and one into another file by a reference into this document.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";

/** @param {string} file @returns {any} */
const load = (file) => parse(readFileSync(file, "utf8"));

/** @param {any} node @param {string} folder @returns {any} */
function bundle(node, folder) {
	if (Array.isArray(node)) return node.map((item) => bundle(item, folder));
	if (node === null || typeof node !== "object") return node;
	if (typeof node.$ref === "string") {
		const [file, pointer] = node.$ref.split("#");
		if (pointer) return { ...node, $ref: `#${pointer}` };
		const path = join(folder, file);
		return bundle(load(path), dirname(path));
	}
	return Object.fromEntries(
		Object.entries(node).map(([key, value]) => [key, bundle(value, folder)]),
	);
}

const root = process.argv[2];
console.log(JSON.stringify(bundle(load(root), dirname(root))));
