// The recipes, and one recipe with its runs.
import { Trend } from "../charts/trend";
import { type Recipe, type Run, readText, withQuery } from "../core/api";
import { counted } from "../core/format";
import { about, useList, useLive } from "../core/live";
import { link } from "../core/route";
import { canWrite, useMe } from "../core/session";
import { RunRows } from "../runs/list";
import { Icon } from "../ui/icon";
import { Empty, Heading, Loaded } from "../ui/parts";
import { More } from "../ui/table";

const Origin = ({ recipe }: { recipe: Recipe }) => (
	<span class="meta">
		<span>{recipe.built_in ? "built in" : `by ${recipe.owner}`}</span>
		<span>version {recipe.version}</span>
		<span>{counted(Object.keys(recipe.params).length, "param")}</span>
	</span>
);

export function RecipeCards({ to }: { to: (name: string) => string }) {
	const list = useList<Recipe>("/recipes");
	const order = (a: Recipe, b: Recipe) => +a.built_in - +b.built_in || a.name.localeCompare(b.name);
	return (
		<>
			<Loaded live={list}>
				{(recipes) => (
					<div class="recipes">
						{[...recipes].sort(order).map((recipe) => (
							<a key={recipe.id} class="card padded" href={to(recipe.name)}>
								<h2>{recipe.name}</h2>
								<p>{recipe.description}</p>
								<Origin recipe={recipe} />
							</a>
						))}
					</div>
				)}
			</Loaded>
			<More list={list} />
		</>
	);
}

export const RecipesPage = () => (
	<>
		<Heading title="Recipes" note="Job files with a name, whose params make a form." />
		<RecipeCards to={(name) => `#/recipes/${name}`} />
	</>
);

const NoRuns = () => (
	<div class="card">
		<Empty icon="chart" title="It has not run yet">
			<p>Its runs appear here, with a chart of each metric over them.</p>
		</Empty>
	</div>
);

export function RecipePage({ name }: { name: string }) {
	const me = useMe();
	const path = `/recipes/${encodeURIComponent(name)}`;
	const live = useLive<Recipe>(path);
	const text = useLive(`${path}/text`, { load: readText });
	const runs = useList<Run>(withQuery("/runs", { recipe: name }), about("run"), 10);
	return (
		<Loaded live={live}>
			{(recipe) => (
				<>
					<Heading title={recipe.name} note={<Origin recipe={recipe} />}>
						{canWrite(me) && (
							<a class="button primary" href={link("/new", { recipe: name })}>
								<Icon name="play" />
								Run it
							</a>
						)}
					</Heading>
					{recipe.description && <p class="lead">{recipe.description}</p>}
					{runs.value && <Trend recipe={name} version={runs.value.map((run) => run.finished_at).join("")} />}
					<section>
						<h2>Runs</h2>
						<Loaded live={runs}>{(items) => (items.length ? <RunRows runs={items} /> : <NoRuns />)}</Loaded>
						<More list={runs} />
					</section>
					<section>
						<h2>Job file</h2>
						<pre class="card padded">{text.value}</pre>
					</section>
				</>
			)}
		</Loaded>
	);
}
