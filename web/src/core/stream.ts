// The server's stream of hints, kept open through restarts.

/** Besides the server's own kinds, `offline` says that the stream is down. `reset` follows it. */
export type Hint = { kind: string; id?: number };

/** The server writes something every 15 s. */
const SILENCE_MS = 40_000;

export const pause = (ms: number): Promise<void> => new Promise((done) => setTimeout(done, ms));

async function follow(url: URL, signal: AbortSignal, deliver: (hints: Hint[]) => void): Promise<number> {
	const attempt = new AbortController();
	const abort = () => attempt.abort();
	let watchdog = setTimeout(abort, SILENCE_MS);
	signal.addEventListener("abort", abort, { signal: attempt.signal });
	try {
		const reply = await fetch(url, { signal: attempt.signal, cache: "no-store" });
		const reader = reply.ok ? reply.body?.getReader() : undefined;
		let pending = "";
		for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
			clearTimeout(watchdog);
			watchdog = setTimeout(abort, SILENCE_MS);
			const events = (pending + new TextDecoder().decode(piece.value)).split("\n\n");
			pending = events.pop() ?? "";
			deliver(
				events.flatMap((event) => {
					const [, kind, data] = /^event: (.*)\ndata: (.*)$/.exec(event) ?? [];
					return kind && data ? [{ kind, ...JSON.parse(data) }] : [];
				}),
			);
		}
		return reply.status;
	} finally {
		clearTimeout(watchdog);
		abort();
	}
}

/** Ends with the signal, or with the session. */
export async function listen(url: URL, signal: AbortSignal, deliver: (hints: Hint[]) => void): Promise<void> {
	while (!signal.aborted) {
		const status = await follow(url, signal, deliver).catch(() => 0);
		if (status === 401) return deliver([{ kind: "reset" }]);
		if (!signal.aborted) deliver([{ kind: "offline" }]);
		await pause(700 + 600 * Math.random());
	}
}
