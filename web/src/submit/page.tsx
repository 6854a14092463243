// A new run: from a recipe, from a job file, or from what an earlier run was given.
import { type Recipe, read, type Schemas } from "../core/api";
import { useLive } from "../core/live";
import { link, type Route } from "../core/route";
import { Heading, Loaded, Tabs } from "../ui/parts";
import { type Earlier, FileForm, RecipeForm } from "./forms";
import { RecipeCards } from "./recipes";

function FromRecipe({ reference, earlier }: { reference: string; earlier?: Earlier }) {
	const live = useLive<Recipe>(`/recipes/${encodeURIComponent(reference)}`);
	// A run keeps its job file after its recipe is deleted.
	if (earlier && !live.value && live.problem) return <FileForm earlier={earlier} />;
	return (
		<Loaded live={live}>
			{(recipe) => <RecipeForm recipe={recipe} reference={reference} earlier={earlier} />}
		</Loaded>
	);
}

function Ways({ query: { again, resume, file } }: Pick<Route, "query">) {
	const tab = (label: string, asFile: boolean) => ({
		href: link("/new", { again, resume, file: +asFile }),
		label,
		current: asFile === !!file,
	});
	return <Tabs label="Ways to start" tabs={[tab("Recipe", false), tab("Job file", true)]} />;
}

function FromRun({ id, query }: { id: number; query: Route["query"] }) {
	const resumes = !!query.resume;
	const load = async (path: string): Promise<Earlier> => ({
		run: await read(path),
		...(await read<Schemas["Sent"]>(`${path}/submission`)),
		resumes,
	});
	const live = useLive(`/runs/${id}`, { load });
	const { recipe, recipe_version } = live.value?.run ?? {};
	return (
		<>
			<Heading
				title={resumes ? `Resume run ${id}` : `Run ${id} again`}
				note={
					resumes
						? "It keeps the commits, and the steps that passed and are unchanged."
						: "It starts afresh, and each ref is looked up anew."
				}
			/>
			{recipe && <Ways query={query} />}
			<Loaded live={live}>
				{(earlier) =>
					recipe && !query.file ? (
						<FromRecipe reference={`${recipe}@${recipe_version}`} earlier={earlier} />
					) : (
						<FileForm earlier={earlier} />
					)
				}
			</Loaded>
		</>
	);
}

export function NewRunPage({ query }: Pick<Route, "query">) {
	const { recipe, file, again, resume } = query;
	const id = Number(resume ?? again);
	if (id) return <FromRun key={`${again} ${resume}`} id={id} query={query} />;
	return (
		<>
			<Heading title="New run" />
			<Ways query={query} />
			{file ? (
				<FileForm />
			) : recipe ? (
				<FromRecipe key={recipe} reference={recipe} />
			) : (
				<RecipeCards to={(name) => link("/new", { recipe: name })} />
			)}
		</>
	);
}
