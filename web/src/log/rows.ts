// The few lines of a log that are held in memory, and the gaps between them.
import type { Schemas } from "../core/api";
import { draw, type Pen, PLAIN, type Stroke } from "./terminal";

export type Outline = Schemas["Outline"];
export type Excerpt = { items: Schemas["Line"][]; lines: number; size: number };

export type Range = { first: number; last: number };
/** Identical lines in a row are one. A row never changes: another takes its place. */
export type Row = Range & { raw: string; cut: number; strokes: Stroke[]; pen: Pen };
/** What comes before the first step has no `step`. */
export type Section = Range & { step?: Outline["steps"][number] };

const ROWS_KEPT = 1200;
/** Past this a run of repeats starts a new row, so that a screenful is never the whole of a huge log. */
const REPEATS_MAX = 100_000;

export const isRow = (piece: Range): piece is Row => "raw" in piece;

export function sectionsOf({ steps, lines }: Outline): Section[] {
	return [undefined, ...steps]
		.map((step, i) => ({
			step,
			first: step?.line_number ?? 1,
			last: (steps[i]?.line_number ?? lines + 1) - 1,
		}))
		.filter(({ first, last }) => first <= last);
}

export class Rows {
	private rows: Row[] = [];
	/** The line that was the stream's last when it was read, and so may have grown. */
	tail?: { line: number; size: number };

	at(line: number): Row | undefined {
		return this.rows.find((row) => row.first <= line && line <= row.last);
	}

	/** Its rows, and its gaps, in order. */
	pieces(section: Range): Range[] {
		const pieces: Range[] = [];
		let next = section.first;
		for (const row of this.rows) {
			if (row.last < section.first || row.first > section.last) continue;
			if (row.first > next) pieces.push({ first: next, last: row.first - 1 });
			pieces.push(row);
			next = row.last + 1;
		}
		return next > section.last ? pieces : [...pieces, { first: next, last: section.last }];
	}

	remove({ first, last }: Range): void {
		this.rows = this.rows.flatMap((row) => {
			if (row.last < first || row.first > last) return row;
			const ends = [
				{ ...row, last: first - 1 },
				{ ...row, first: last + 1 },
			];
			return ends.filter((end) => end.first <= end.last);
		});
	}

	/** Then keeps only the rows nearest to the line `near`. */
	add({ items, lines, size }: Excerpt, near: number): void {
		const [head, end] = [items[0], items.at(-1)];
		if (!head || !end) return;
		const range = { first: head.line_number, last: end.line_number + end.repeats - 1 };
		let pen = this.at(range.first - 1)?.pen ?? PLAIN;
		this.remove(range);
		for (const { line_number: first, line: raw, repeats, cut } of items) {
			const drawn = draw(raw, raw.startsWith("[kiln] ") ? PLAIN : pen);
			this.rows.push({ first, last: first + repeats - 1, raw, cut, ...drawn });
			pen = drawn.pen;
		}
		if (range.last === lines) this.tail = { line: lines, size };
		else if (this.tail && range.first <= this.tail.line && this.tail.line <= range.last)
			this.tail = undefined;
		this.rows.sort((a, b) => a.first - b.first);
		this.foldRepeats();
		const before = this.rows.filter((row) => row.first < near).length;
		const from = Math.max(0, Math.min(before - ROWS_KEPT / 2, this.rows.length - ROWS_KEPT));
		this.rows = this.rows.slice(from, from + ROWS_KEPT);
	}

	private foldRepeats(): void {
		const folded: Row[] = [];
		for (const row of this.rows) {
			const last = folded.at(-1);
			const same = last?.last === row.first - 1 && last.raw === row.raw && !last.cut && !row.cut;
			if (same && row.last - last.first < REPEATS_MAX)
				folded[folded.length - 1] = { ...last, last: row.last };
			else folded.push(row);
		}
		this.rows = folded;
	}
}
