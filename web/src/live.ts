// Keeping what is shown up to date, from the server's events.
import { useEffect, useState } from "preact/hooks";
import { call, consume, messageOf, pause, read } from "./api";

export type Hint = { kind: string; id?: number };

/** A busy farm sends hints faster than anyone reads. */
const REFRESH_GAP_MS = 250;
/** A worker's silence sends no hint. */
const SLOW_REFRESH_MS = 20_000;

const listeners = new Set<(hint: Hint) => void>();

/** EventSource cannot send a token, so this reads the stream itself. */
export async function listen(signal: AbortSignal): Promise<void> {
	while (!signal.aborted) {
		let pending = "";
		const take = (bytes: Uint8Array): void => {
			const events = (pending + new TextDecoder().decode(bytes)).split("\n\n");
			pending = events.pop() ?? "";
			for (const event of events) {
				const [, kind, data] = /^event: (.*)\ndata: (.*)$/.exec(event) ?? [];
				if (kind && data) for (const listener of listeners) listener({ kind, ...JSON.parse(data) });
			}
		};
		await call("/events", { signal })
			.then((reply) => consume(reply, take))
			.catch(() => undefined);
		await pause(1000);
	}
}

export type Live<Value> = { path?: string; value?: Value; problem?: string };

/** Reads a path, and again after each hint that concerns it. */
export function useLive<Value>(path: string, concerns: (hint: Hint) => boolean): Live<Value> {
	const [state, setState] = useState<Live<Value>>({});
	useEffect(() => {
		let stale = false;
		let busy = false;
		let ended = false;
		const refresh = async (): Promise<void> => {
			stale = true;
			if (busy) return;
			for (busy = true; stale && !ended; await pause(REFRESH_GAP_MS)) {
				stale = false;
				const news = await read<Value>(path).then(
					(value): Live<Value> => ({ value, problem: undefined }),
					(error): Live<Value> => ({ problem: messageOf(error) }),
				);
				if (!ended) setState((old) => ({ ...(old.path === path && old), path, ...news }));
			}
			busy = false;
		};
		const listener = (hint: Hint): void => {
			if (hint.kind === "reset" || concerns(hint)) void refresh();
		};
		const timer = setInterval(refresh, SLOW_REFRESH_MS);
		listeners.add(listener);
		void refresh();
		return () => {
			ended = true;
			clearInterval(timer);
			listeners.delete(listener);
		};
	}, [path]);
	return state.path === path ? state : {};
}
