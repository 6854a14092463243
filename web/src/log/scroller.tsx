// A log of any size, folded by step. It shows a few hundred lines round the view, and reads more as a gap
// comes near.
import { Component, createRef } from "preact";
import { messageOf, read, withQuery } from "../core/api";
import { counted, groupBy, whole } from "../core/format";
import { pause } from "../core/stream";
import { Icon } from "../ui/icon";
import { Mark, standing } from "../ui/status";
import { LogRow } from "./row";
import { type Excerpt, isRow, type Outline, type Range, Rows, type Section, sectionsOf } from "./rows";

const LINES_A_READ = 120;
/** Rows stand in blocks, so that adding some leaves the layout of the rest alone. */
const LINES_A_BLOCK = 50;
/** A gap this near to the view is filled. */
const NEAR_PX = 1500;

export type Place = number | "end";

type Props = {
	/** Of the route that gives lines. */
	path: string;
	outline: Outline;
	start: Place;
	chosen?: number;
	address: string;
	sought?: RegExp;
	/** Is given the scroller, so that the tools can move it. */
	handle: { current: Scroller | null };
	onMove: (line: number, following: boolean) => void;
};

type Anchor = { line: number; top: number; element: HTMLElement };

export class Scroller extends Component<Props> {
	private box = createRef<HTMLDivElement>();
	private rows = new Rows();
	/** The first lines of the sections that are folded. */
	private folded = new Set<number>();
	/** What the view is held to, until the reader scrolls. */
	private held?: Place;
	/** Likewise, the section that was last folded or unfolded. */
	private toggled?: HTMLElement;
	private scrolledTo = 0;
	private busy = false;
	private problem?: string;
	private resizes = new ResizeObserver(() => this.forceUpdate());

	constructor(props: Props) {
		super(props);
		props.handle.current = this;
		for (const { step, first } of sectionsOf(props.outline).slice(0, -1))
			if (step?.verdict === "passed") this.folded.add(first);
		this.hold(props.start);
	}

	goTo(place: Place): void {
		this.noteScroll();
		this.hold(place);
		this.forceUpdate();
	}

	/** Leaves the view alone if the line is in it. */
	reveal(line: number): void {
		const [box, element] = [this.box.current, this.elementOf(line)];
		const top = box && element ? element.offsetTop - box.scrollTop : -1;
		if (top < 30 || top > (box?.clientHeight ?? 0) - 20) this.goTo(line);
		else this.held = undefined;
	}

	private hold(place: Place): void {
		const { outline } = this.props;
		const line = place === "end" ? outline.lines : Math.min(place, outline.lines);
		this.held = place;
		this.toggled = undefined;
		for (const { first, last } of sectionsOf(outline))
			if (first <= line && line <= last) this.folded.delete(first);
	}

	private elementOf(line: number): HTMLElement | null | undefined {
		return this.box.current?.querySelector<HTMLElement>(`[data-line="${this.rows.at(line)?.first}"]`);
	}

	private firstInView(): Anchor | undefined {
		const box = this.box.current;
		if (!box) return undefined;
		const all = box.querySelectorAll<HTMLElement>(".row");
		let [low, high] = [0, all.length - 1];
		while (low < high) {
			const middle = (low + high) >> 1;
			if ((all[middle]?.offsetTop ?? 0) < box.scrollTop) low = middle + 1;
			else high = middle;
		}
		const element = all[low];
		return element && { element, line: Number(element.dataset.line), top: element.offsetTop - box.scrollTop };
	}

	/** The line that reading spreads out from. */
	private focus(): number {
		const { lines } = this.props.outline;
		return this.held === "end" ? lines + 1 : Math.min(lines, this.held ?? this.anchor()?.line ?? 1);
	}

	/** What should stay where it is while rows come and go. */
	private anchor(): Anchor | undefined {
		const [element, box] = [this.toggled, this.box.current];
		if (!element || !box) return this.firstInView();
		return {
			element,
			line: Number(element.dataset.first),
			top: Math.max(0, element.offsetTop - box.scrollTop),
		};
	}

	override getSnapshotBeforeUpdate(): Anchor | undefined {
		// The scroll event comes a frame late, by when this update would have undone it.
		this.noteScroll();
		return this.anchor();
	}

	override componentDidMount(): void {
		if (this.box.current) this.resizes.observe(this.box.current);
		this.componentDidUpdate();
	}

	override componentWillUnmount(): void {
		this.resizes.disconnect();
	}

	override componentDidUpdate(_props?: unknown, _state?: unknown, anchor?: Anchor): void {
		const box = this.box.current;
		if (!box) return;
		const keep = (element: HTMLElement | null | undefined, top: number) => {
			if (element && Math.abs(element.offsetTop - top - box.scrollTop) >= 1)
				box.scrollTop = element.offsetTop - top;
		};
		if (this.held === "end") box.scrollTop = box.scrollHeight;
		else if (this.held) keep(this.elementOf(this.focus()), box.clientHeight / 3);
		else if (anchor)
			keep(anchor.element.isConnected ? anchor.element : this.elementOf(anchor.line), anchor.top);
		this.scrolledTo = box.scrollTop;
		void this.fill();
	}

	/** Whether the reader has scrolled. That lets go of the view, unless it is now at the end. */
	private noteScroll(): boolean {
		const box = this.box.current;
		if (!box || Math.abs(box.scrollTop - this.scrolledTo) < 1) return false;
		this.toggled = undefined;
		const atBottom = box.scrollHeight - box.scrollTop - box.clientHeight < 4;
		const unread = this.props.outline.lines - (this.rows.tail?.line ?? -Infinity);
		this.held =
			atBottom && unread < LINES_A_READ && this.rows.at(this.rows.tail?.line ?? 0) ? "end" : undefined;
		this.scrolledTo = box.scrollTop;
		return true;
	}

	private onScroll = (): void => void (this.noteScroll() && this.fill());

	private onKeyDown = (event: KeyboardEvent): void => {
		if (event.key !== "Home" && event.key !== "End") return;
		event.preventDefault();
		this.goTo(event.key === "Home" ? 1 : "end");
	};

	private toggle(section: Section, element: HTMLElement | null): void {
		this.noteScroll();
		if (!this.folded.delete(section.first)) this.folded.add(section.first);
		this.rows.remove(section);
		this.toggled = element ?? undefined;
		this.held = undefined;
		this.forceUpdate();
	}

	/** The gap that is nearest to the view, if any is near. */
	private nearestGap(box: HTMLElement): Range | undefined {
		const gaps = [...box.querySelectorAll<HTMLElement>("[data-gap]")].map((element) => {
			const [first = 0, last = 0] = (element.dataset.gap ?? "").split(" ").map(Number);
			const distance =
				Math.abs(element.offsetTop - box.scrollTop - box.clientHeight / 2) - box.clientHeight / 2;
			return { first, last, distance };
		});
		const sought = this.held && Math.min(this.focus(), this.props.outline.lines);
		return (
			gaps.find(({ first, last }) => sought && first <= sought && sought <= last) ??
			gaps.filter(({ distance }) => distance < NEAR_PX).sort((a, b) => a.distance - b.distance)[0]
		);
	}

	private read(from: number, last: number): Promise<Excerpt> {
		return read(withQuery(this.props.path, { from, count: last - from + 1 }));
	}

	/** Reads the part of a gap that is nearest to the line `near`. Beside repeats it reaches further. */
	private async readGap({ first, last }: Range, near: number): Promise<Excerpt> {
		const reach = (row?: Range) => Math.min(100_000, LINES_A_READ + (row ? 4 * (row.last - row.first) : 0));
		if (near <= last) {
			const from = Math.max(first, near);
			return this.read(from, Math.min(last, from + reach(this.rows.at(from - 1)) - 1));
		}
		for (let count = reach(this.rows.at(last + 1)); ; count = Math.ceil(count / 8)) {
			const excerpt = await this.read(Math.max(first, last - count + 1), last);
			const end = excerpt.items.at(-1);
			if (!end || end.line_number + end.repeats > last || count === 1) return excerpt;
		}
	}

	private async fill(): Promise<void> {
		const { outline, onMove } = this.props;
		const box = this.box.current;
		if (!box) return;
		const near = this.focus();
		onMove(Math.min(near, outline.lines), this.held === "end");
		if (this.busy) return;
		const { tail } = this.rows;
		const grown = tail && tail.size < outline.size && this.rows.at(tail.line);
		const gap = grown ? undefined : this.nearestGap(box);
		if (!grown && !gap) return;
		this.busy = true;
		try {
			const from = tail?.line ?? 1;
			const excerpt = await (gap
				? this.readGap(gap, near)
				: this.read(from, Math.min(outline.lines, from + LINES_A_READ)));
			if (!excerpt.items.length) throw new Error("These lines are no longer stored.");
			this.rows.add(excerpt, this.focus());
			this.problem = undefined;
		} catch (error) {
			this.problem = messageOf(error);
			this.forceUpdate();
			await pause(1500);
		}
		this.busy = false;
		if (this.box.current) this.forceUpdate();
	}

	private renderPiece(piece: Range) {
		const { address, chosen = 0, sought, outline } = this.props;
		const { first, last } = piece;
		if (isRow(piece))
			return (
				<LogRow
					key={first}
					row={piece}
					address={address}
					chosen={first <= chosen && chosen <= last}
					sought={sought}
				/>
			);
		const arriving = this.held === "end" && last === outline.lines && !this.problem;
		return (
			<div key={-first} class="gap" data-gap={`${first} ${last}`}>
				{!arriving && (this.problem ?? `Reading lines ${whole(first)} to ${whole(last)}…`)}
			</div>
		);
	}

	private renderSection(section: Section) {
		const { step, first, last } = section;
		const open = !this.folded.has(first);
		return (
			<div key={first} data-first={first}>
				{step && (
					<button
						type="button"
						class="fold"
						aria-expanded={open}
						onClick={(event) => this.toggle(section, event.currentTarget.parentElement)}
					>
						<Icon name="right" />
						<Mark is={standing(step)} />
						<strong>{step.name}</strong>
						<span>{counted(last - first + 1, "line")}</span>
					</button>
				)}
				{open &&
					groupBy(this.rows.pieces(section), (piece) => String(Math.floor(piece.first / LINES_A_BLOCK))).map(
						([key, block]) => <div key={key}>{block.map((piece) => this.renderPiece(piece))}</div>,
					)}
			</div>
		);
	}

	render({ outline }: Props) {
		return (
			<div
				ref={this.box}
				class="scroller"
				role="log"
				aria-live="off"
				aria-label="Log"
				// biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
				tabIndex={0}
				style={{ "--digits": String(Math.max(3, String(outline.lines).length)) }}
				onScroll={this.onScroll}
				onKeyDown={this.onKeyDown}
			>
				{sectionsOf(outline).map((section) => this.renderSection(section))}
			</div>
		);
	}
}
