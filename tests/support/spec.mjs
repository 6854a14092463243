// Holds real replies to the OpenAPI description: none may have a member that it does not list.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

export const spec = JSON.parse(readFileSync("build/gen/openapi.json", "utf8"));

function closed(node, key = "") {
	if (Array.isArray(node)) return node.map((item) => closed(item));
	if (node === null || typeof node !== "object" || key.startsWith("JobFile")) return node;
	const copy = Object.fromEntries(Object.entries(node).map(([name, value]) => [name, closed(value, name)]));
	return node.properties ? { additionalProperties: false, ...copy } : copy;
}

const ajv = addFormats(new Ajv({ strict: false })).addSchema(closed(spec), "spec");
const pointer = (...parts) => parts.map((part) => encodeURIComponent(part.replaceAll("/", "~1"))).join("/");

export function checkSchema(at, value) {
	const validate = ajv.getSchema(`spec${at}`);
	assert.ok(
		validate(value),
		`${at}: ${ajv.errorsText(validate.errors)} ${JSON.stringify(validate.errors?.[0]?.params)}`,
	);
}

const matches = (template, path) =>
	new RegExp(
		`^${template
			.replace(/{id}|{other}/g, "\\d+")
			.replace("{name}", "[^/]+")
			.replace("{path}", ".+")}$`,
	).test(path);

export function checkReply(method, path, reply) {
	const template = Object.keys(spec.paths).find((each) => matches(each, path));
	const responses = spec.paths[template]?.[method.toLowerCase()]?.responses;
	if (!responses) return checkSchema("#/components/schemas/Problem", reply.json);
	const status = reply.status in responses ? String(reply.status) : "default";
	const at =
		responses[status].$ref ?? `#/${pointer("paths", template, method.toLowerCase(), "responses", status)}`;
	const { content } = responses[status].$ref
		? spec.components.responses[at.split("/").pop()]
		: responses[status];
	if (!content) return assert.equal(reply.bytes.length, 0);
	const type = reply.headers["content-type"].split(";")[0];
	assert.ok(
		content[type] ?? content["*/*"],
		`${method} ${path}: ${reply.status} is not described as ${type}`,
	);
	if (content[type]?.schema) checkSchema(`${at}/${pointer("content", type, "schema")}`, reply.json);
}
