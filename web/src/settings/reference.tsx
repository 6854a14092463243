// The API's reference, drawn from the description that the server serves.
import { useState } from "preact/hooks";
import { apiUrl } from "../core/api";
import { capital, groupBy } from "../core/format";
import { useLive } from "../core/live";
import { Icon } from "../ui/icon";
import { Empty, Heading, Loaded, type Parent, SearchBox } from "../ui/parts";

/** The members that are read here, of any object in an OpenAPI description. */
type Node = Partial<
	Record<"$ref" | "name" | "summary" | "description" | "in" | "const", string> &
		Record<"type" | "enum", string[]> & {
			items: Node;
			schema: Node;
			requestBody: Node;
			oneOf: Node[];
			anyOf: Node[];
			parameters: Node[];
			properties: Nodes;
			content: Nodes;
			responses: Nodes;
		}
>;
type Nodes = { [name: string]: Node };
type Spec = Record<"paths" | "components", Record<string, Nodes>>;

function resolve(spec: Spec, { $ref, ...own }: Node): Node {
	const [, , kind = "", name = ""] = $ref?.split("/") ?? [];
	const target = spec.components[kind]?.[name];
	return target ? { ...resolve(spec, target), ...own } : own;
}

const Prose = ({ text = "" }: { text?: string }) => (
	<>{text.split("`").map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>
);

function typeOf(spec: Spec, reference: Node, depth = 0): string {
	const node = resolve(spec, reference);
	const options = node.oneOf ?? node.anyOf;
	if (node.enum ?? node.const) return (node.enum ?? [node.const]).map(String).join(" | ");
	if (options && depth < 2)
		return [...new Set(options.map((each) => typeOf(spec, each, depth + 1)))].join(" | ");
	if (node.items && depth < 2) return `list of ${typeOf(spec, node.items, depth + 1)}`;
	return [node.type ?? "any"].flat().join(" | ");
}

/** Its content is made only once it is open, since a schema may hold itself. */
function Fold({ summary, children }: Parent & { summary: Parent["children"] }) {
	const [open, setOpen] = useState(false);
	return (
		<details onToggle={(event) => setOpen(event.currentTarget.open)}>
			<summary>{summary}</summary>
			{open && children}
		</details>
	);
}

function membersOf(spec: Spec, reference: Node = {}, depth = 0): [string, Node][] {
	const { properties, items, oneOf, anyOf } = resolve(spec, reference);
	if (properties) return Object.entries(properties);
	const inner = depth < 3 ? (oneOf ?? anyOf ?? (items ? [items] : [])) : [];
	return inner.map((each) => membersOf(spec, each, depth + 1)).find((found) => found.length) ?? [];
}

const Members = ({ spec, members }: { spec: Spec; members: [string, Node][] }) => (
	<ul class="members">
		{members.map(([name, node]) => {
			const inner = membersOf(spec, node);
			const line = (
				<>
					<code>{name}</code> <span class="muted">{typeOf(spec, node)}</span>{" "}
					<Prose text={resolve(spec, node).description} />
				</>
			);
			return (
				<li key={name}>
					{inner.length ? (
						<Fold summary={line}>
							<Members spec={spec} members={inner} />
						</Fold>
					) : (
						line
					)}
				</li>
			);
		})}
	</ul>
);

function Operation({
	spec,
	operation: { description, parameters = [], requestBody, responses = {} },
}: {
	spec: Spec;
	operation: Node;
}) {
	const given = parameters.map((each) => resolve(spec, each)).filter((each) => each.in !== "path");
	const messages = [
		...Object.entries(requestBody ? { Body: requestBody } : {}),
		...Object.entries(responses),
	];
	return (
		<div class="stack">
			{description && (
				<p>
					<Prose text={description} />
				</p>
			)}
			{given.length > 0 && (
				<div>
					<strong>Arguments</strong>
					<Members
						spec={spec}
						members={given.map((each) => [
							`${each.name}${each.in === "header" ? ":" : "="}`,
							{ ...each.schema, description: each.description },
						])}
					/>
				</div>
			)}
			{messages.map(([title, reference]) => {
				const { description, content = {} } = resolve(spec, reference);
				return (
					<div key={title}>
						<p>
							<strong>{title === "default" ? "Errors" : title}</strong> <Prose text={description} />{" "}
							<span class="muted">{Object.keys(content).join(", ")}</span>
						</p>
						{title !== "default" && (
							<Members spec={spec} members={membersOf(spec, Object.values(content).at(-1)?.schema)} />
						)}
					</div>
				);
			})}
		</div>
	);
}

function Routes({ spec, sought }: { spec: Spec; sought: string }) {
	const routes = Object.entries(spec.paths)
		.flatMap(([path, methods]) =>
			Object.entries(methods).map(([method, operation]) => ({ path, method, operation })),
		)
		.filter(({ path, method, operation }) =>
			`${method} ${path} ${operation.summary}`.toLowerCase().includes(sought),
		)
		.sort((a, b) => (a.path === b.path ? 0 : a.path < b.path ? -1 : 1));
	const place = (name: string) => ({ runs: -2, jobs: -1, agent: 1 })[name] ?? 0;
	const groups = groupBy(routes, ({ path }) => /^\/api\/v1\/([a-z]+)/.exec(path)?.[1] ?? "the server").sort(
		([a], [b]) => place(a) - place(b),
	);
	if (!groups.length) return <Empty icon="search" title="No route matches" />;
	return groups.map(([name, group]) => (
		<section key={name}>
			<h2>{capital(name)}</h2>
			<div class="card routes">
				{group.map(({ path, method, operation }) => (
					<Fold
						key={method + path}
						summary={
							<>
								<b class="tag">{method.toUpperCase()}</b>
								<code>{path}</code>
								<span class="muted">
									<Prose text={operation.summary} />
								</span>
							</>
						}
					>
						<Operation spec={spec} operation={operation} />
					</Fold>
				))}
			</div>
		</section>
	));
}

export function Reference() {
	const live = useLive<Spec>("/openapi.json");
	const [sought, setSought] = useState("");
	return (
		<>
			<Heading title="API reference" note={<Prose text="Send a token as `Authorization: Bearer TOKEN`." />}>
				<a class="button" href={apiUrl("/openapi.json")} download>
					<Icon name="download" />
					OpenAPI
				</a>
			</Heading>
			<SearchBox label="Search the routes" value={sought} onChange={setSought} />
			<Loaded live={live}>{(spec) => <Routes spec={spec} sought={sought.trim().toLowerCase()} />}</Loaded>
		</>
	);
}
