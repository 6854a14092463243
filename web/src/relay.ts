// A shared worker that holds one stream of hints for all of a browser's tabs. A browser opens only six
// connections to a host, so a stream for each tab would leave none for anything else.
import { listen } from "./core/stream";

const url = new URL("../api/v1/events", location.href);
const channel = new BroadcastChannel(url.href);
let stream: AbortController | undefined;
let user: unknown;

// A tab sends its user's name when it starts, and later null, which only revives a stream that has ended.
addEventListener("connect", (event) => {
	for (const port of (event as MessageEvent).ports)
		port.onmessage = async ({ data }) => {
			if (stream && (data === null || data === user)) return;
			stream?.abort();
			const mine = new AbortController();
			[stream, user] = [mine, data ?? user];
			await listen(url, mine.signal, (hints) => channel.postMessage(hints));
			if (stream === mine) stream = undefined;
		};
});
