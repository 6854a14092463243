// The end of a log, followed as it grows.
import type { JSX, TargetedEvent } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, consume, messageOf, pause, Refusal } from "./api";
import { Problem } from "./parts";

const TAIL_BYTES = 256 * 1024;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const CONTROLS = /\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x07\x0b\x0c\x0e-\x1f]/g;

/** A line as a terminal leaves it: of a progress bar, the last drawing. */
const settle = (line: string): string =>
	line
		.replace(CONTROLS, "")
		.split(/[\r\b]+/)
		.filter(Boolean)
		.pop() ?? "";

type Tail = { text: string; cut: boolean; problem?: string };

async function follow(path: string, signal: AbortSignal, show: (tail: Tail) => void): Promise<void> {
	const decoder = new TextDecoder();
	const tail: Tail = { text: "", cut: false };
	let offset = -TAIL_BYTES;
	while (!signal.aborted) {
		try {
			const reply = await call(`${path}&follow=1&offset=${offset}`, { signal });
			const start = Number(reply.headers.get("Kiln-Log-Offset"));
			tail.cut ||= offset < 0 && start > 0;
			offset = start;
			return await consume(reply, (bytes) => {
				const text = tail.text + decoder.decode(bytes, { stream: true });
				offset += bytes.length;
				tail.cut ||= text.length > TAIL_BYTES;
				tail.text = text.slice(-TAIL_BYTES);
				show({ ...tail });
			});
		} catch (error) {
			if (error instanceof Refusal) return show({ ...tail, problem: messageOf(error) });
			await pause(1000);
		}
	}
}

export function Log(props: { job: number; attempt: number; stream: string }): JSX.Element {
	const path = `/jobs/${props.job}/log?attempt=${props.attempt}&stream=${encodeURIComponent(props.stream)}`;
	const [tail, setTail] = useState<Tail>({ text: "", cut: false });
	const box = useRef<HTMLPreElement>(null);
	const atEnd = useRef(true);

	useEffect(() => {
		const control = new AbortController();
		setTail({ text: "", cut: false });
		void follow(path, control.signal, setTail);
		return () => control.abort();
	}, [path]);
	useLayoutEffect(() => {
		if (box.current && atEnd.current) box.current.scrollTop = box.current.scrollHeight;
	});
	const noteScroll = ({ currentTarget: pre }: TargetedEvent<HTMLPreElement>): void => {
		atEnd.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 30;
	};

	const lines = tail.text.replace(/\n$/, "").split("\n").map(settle);
	return (
		<>
			<Problem text={tail.problem} />
			{tail.cut && <p class="quiet">This is the log's end. The command `kiln logs` prints all of it.</p>}
			<pre class="log" role="log" ref={box} onScroll={noteScroll}>
				{lines.map((line) =>
					line.startsWith("[kiln] ") ? <span class="own">{`${line}\n`}</span> : `${line}\n`,
				)}
			</pre>
		</>
	);
}
