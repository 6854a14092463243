// Tables, whose rows become labelled cards on a phone.
import type { ComponentChildren } from "preact";
import type { List } from "../core/live";
import { Loaded } from "./parts";

/** A cell's content by its column's heading. The column "Actions" shows no heading. */
export type Columns<Item> = Record<string, (item: Item) => ComponentChildren>;

function Table<Item>({ items, columns }: { items: Item[]; columns: Columns<Item> }) {
	const names = Object.keys(columns);
	return (
		<table>
			<thead>
				<tr>
					{names.map((name) => (
						<th key={name}>{name === "Actions" ? <span class="unseen">{name}</span> : name}</th>
					))}
				</tr>
			</thead>
			<tbody>
				{items.map((item, index) => (
					<tr key={(item as { id?: number }).id ?? index}>
						{names.map((name) => (
							<td key={name} data-label={name}>
								<div>{columns[name]?.(item)}</div>
							</td>
						))}
					</tr>
				))}
			</tbody>
		</table>
	);
}

export const More = ({ list }: { list: List<unknown> }) =>
	list.more ? (
		<button type="button" class="more" onClick={list.more}>
			Show more
		</button>
	) : null;

type ListingProps<Item> = { list: List<Item>; columns: Columns<Item>; empty?: ComponentChildren };

export const Listing = <Item,>({ list, columns, empty }: ListingProps<Item>) => (
	<div class="card listing">
		<Loaded live={list}>
			{(items) => (items.length ? <Table items={items} columns={columns} /> : empty)}
		</Loaded>
		<More list={list} />
	</div>
);
