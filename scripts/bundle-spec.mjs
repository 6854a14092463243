// Usage: bundle-spec.mjs FOLDER
// Prints the OpenAPI description as one JSON document: the folder's YAML files merged, with the
// job file's schema among the components.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

/** @param {any} into @param {any} from @returns {any} */
function merge(into, from) {
	for (const [key, value] of Object.entries(from)) into[key] = key in into ? merge(into[key], value) : value;
	return into;
}

const folder = process.argv[2] ?? ".";
/** @param {string} name @returns {string} */
const read = (name) => readFileSync(join(folder, name), "utf8");

const parts = readdirSync(folder).filter((name) => name.endsWith(".yaml") && name !== "openapi.yaml");
const spec = ["openapi.yaml", ...parts.sort()].map((name) => parse(read(name))).reduce(merge);

const { $schema, $defs, ...JobFile } = JSON.parse(
	read("job.schema.json").replaceAll("#/$defs/", "#/components/schemas/JobFile."),
);
spec.components.schemas.JobFile = JobFile;
for (const [name, schema] of Object.entries($defs)) spec.components.schemas[`JobFile.${name}`] = schema;
console.log(JSON.stringify(spec));
