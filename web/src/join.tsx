// The command that makes a host a worker.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { components } from "../../build/gen/api";
import { call, messageOf, type User } from "./api";
import { useLive } from "./live";
import { Problem } from "./parts";

type Offer = { items: components["schemas"]["Tarball"][] };

/** With no token it asks for one. The token is in no program's arguments, where others could read it. */
function command(token: string | undefined): string {
	const server = new URL(".", location.href).href.replace(/\/$/, "").replace(/'/g, "%27");
	const header = 'echo "header=\\"Authorization: Bearer $T\\""';
	const fetch = `${header} | curl -fgsSK- '${server}'/api/v1/dist/kiln-$(uname -m).tar.gz | tar -xzC ~`;
	const ask = token ? `T=${token}` : "read -rsp 'Agent token: ' T";
	return `${ask} && ${fetch} && echo "$T" | ~/kiln-$(uname -m)/join '${server}'`;
}

export function Join(): JSX.Element | null {
	const { value: offer } = useLive<Offer>("/dist", () => false);
	const { value: me } = useLive<User>("/me", () => false);
	const [token, setToken] = useState<string>();
	const [problem, setProblem] = useState<string>();
	const makeToken = (): Promise<void> =>
		call("/tokens", { method: "POST", body: JSON.stringify({ role: "agent" }) })
			.then(async (reply) => setToken((await reply.json()).token))
			.catch((error) => setProblem(messageOf(error)));
	if (!offer?.items.length) return null;
	return (
		<section>
			<h2>Join a host</h2>
			<p>
				{`Run this on the host (${offer.items.map((tarball) => tarball.arch).join(", ")}). It needs no root. `}
				{token ? "The token is shown only this once." : "It asks for an agent's token, which an admin makes."}
			</p>
			<code class="card command">{command(token)}</code>
			<Problem text={token ? undefined : problem} />
			{me?.role === "admin" && !token && (
				<button type="button" onClick={makeToken}>
					Add a new token
				</button>
			)}
		</section>
	);
}
