// One line of output as a terminal would leave it: colours, carriage returns, backspaces and erasures.

export type Pen = {
	colour?: string;
	ground?: string;
	bold?: boolean;
	faint?: boolean;
	italic?: boolean;
	underline?: boolean;
	inverse?: boolean;
};

export type Stroke = { text: string; pen: Pen };

export const PLAIN: Pen = {};

/** A cursor that is sent further stops here. */
const MOVE_MAX = 1000;

const CONTROL =
	// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it reads
	/\x1b\[([0-?]*)[ -/]*([@-~]?)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\0-\x08\x0a-\x1f\x7f]/g;

const SWITCHES: Record<number, Pen> = {
	1: { bold: true },
	2: { faint: true },
	3: { italic: true },
	4: { underline: true },
	7: { inverse: true },
	22: { bold: false, faint: false },
	23: { italic: false },
	24: { underline: false },
	27: { inverse: false },
	39: { colour: undefined },
	49: { ground: undefined },
};

function indexed(index: number): string {
	if (index < 16) return `var(--ansi-${index})`;
	const level = (place: number) => [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / place) % 6];
	const grey = 8 + 10 * (index - 232);
	return `rgb(${index < 232 ? [36, 6, 1].map(level) : [grey, grey, grey]})`;
}

function restyle(old: Pen, codes: number[]): Pen {
	let pen = old;
	for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
		const kind = Math.floor(code / 10);
		const part = kind === 3 || kind === 9 ? "colour" : kind === 4 || kind === 10 ? "ground" : undefined;
		if (!code) pen = PLAIN;
		else if (SWITCHES[code]) pen = { ...pen, ...SWITCHES[code] };
		else if (part && code % 10 < 8) pen = { ...pen, [part]: indexed((code % 10) + (kind > 8 ? 8 : 0)) };
		else if (part && codes.shift() === 5) pen = { ...pen, [part]: indexed(codes.shift() ?? 0) };
		else if (part) pen = { ...pen, [part]: `rgb(${codes.splice(0, 3)})` };
	}
	return pen;
}

/** Gives the pen too, which the next line starts with. Moves between lines are ignored. */
export function draw(line: string, first: Pen): { strokes: Stroke[]; pen: Pen } {
	if (line.search(CONTROL) < 0) return { strokes: [{ text: line, pen: first }], pen: first };
	const cells: (Stroke | undefined)[] = [];
	let [pen, column, at] = [first, 0, 0];
	const write = (end: number) => {
		for (const text of line.slice(at, end)) cells[column++] = { text, pen };
	};
	for (const match of line.matchAll(CONTROL)) {
		const [code, numbers = "", command] = match;
		const count = Math.min(Number.parseInt(numbers, 10) || 0, MOVE_MAX);
		write(match.index);
		at = match.index + code.length;
		if (code === "\r") column = 0;
		else if (code === "\b" || command === "D") column = Math.max(0, column - (count || 1));
		else if (command === "C") column = Math.max(column, Math.min(column + (count || 1), MOVE_MAX));
		else if (command === "G") column = Math.max(0, count - 1);
		else if (command === "m")
			pen = restyle(
				pen,
				numbers.split(/;|:+/).map((each) => Number(each) || 0),
			);
		else if (command === "K" && count === 1) cells.fill(undefined, 0, column + 1);
		else if (command === "K") cells.length = Math.min(cells.length, count ? 0 : column);
	}
	write(line.length);
	const strokes: Stroke[] = [];
	for (const cell of cells) {
		const { text, pen: own } = cell ?? { text: " ", pen: PLAIN };
		const last = strokes.at(-1);
		if (last?.pen === own) last.text += text;
		else strokes.push({ text, pen: own });
	}
	return { strokes, pen };
}
