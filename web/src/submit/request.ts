// A submission, as this page sends it and as curl would.
import { apiUrl, serverUrl } from "../core/api";
import { shellWord } from "../core/format";

export type Draft = {
	/** The run that it resumes. */
	resumes?: number | null;
	recipe?: string;
	text: string;
	params: Record<string, string>;
	files?: File;
};

/** An empty value counts: it replaces a default. */
export function queryOf({ recipe, params }: Draft): string {
	const given = Object.entries(params).map(([name, value]) => [`param.${name}`, value]);
	const query = new URLSearchParams(recipe ? [["recipe", recipe], ...given] : given).toString();
	return query && `?${query}`;
}

export const pathOf = (draft: Draft): string =>
	(draft.resumes ? `/runs/${draft.resumes}/resume` : "/runs") + queryOf(draft);

export function bodyOf({ recipe, text, files }: Draft): BodyInit | undefined {
	if (!files) return recipe ? undefined : text;
	const form = new FormData();
	if (!recipe) form.set("job", new Blob([text]));
	form.set("files", files);
	return form;
}

export function curlOf(draft: Draft): string {
	const { recipe, text, files } = draft;
	const lines = [
		'curl -X POST -H "Authorization: Bearer $KILN_TOKEN"',
		shellWord(`${serverUrl()}/${apiUrl(pathOf(draft))}`),
		files && `-F ${shellWord(`files=@"${files.name.replace(/["\\]/g, "\\$&")}"`)}`,
		!recipe && (files ? "-F job=@-" : "--data-binary @-"),
	];
	let end = "JOB";
	while (text.includes(end)) end += "_END";
	return (
		lines.filter(Boolean).join(" \\\n  ") + (recipe ? "" : ` <<'${end}'\n${text.replace(/\n$/, "")}\n${end}`)
	);
}
