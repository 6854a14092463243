// The dashboard's frame: signing in, and choosing a page by the address's fragment.
import { type JSX, render, type TargetedSubmitEvent } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf, read, setToken, token, type User } from "./api";
import { listen, useLive } from "./live";
import { Problem } from "./parts";
import { RunPage } from "./run";
import { Runs } from "./runs";
import { Workers } from "./workers";

/** A link may carry a token in its fragment, which reaches no server. It leaves the history at once. */
function takeToken(): void {
	const given = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
	if (!given) return;
	history.replaceState(null, "", "#/");
	setToken(given);
}

function SignIn(props: { problem: string | undefined; onProblem: (text: string) => void }): JSX.Element {
	const submit = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
		event.preventDefault();
		setToken(String(new FormData(event.currentTarget).get("token")).replace(/[^!-~]/g, ""));
		read("/me").catch((error) => props.onProblem(messageOf(error)));
	};
	return (
		<main>
			<h1>Sign in to Kiln</h1>
			<form class="row" onSubmit={submit}>
				<label>
					Token <input name="token" type="password" autocomplete="off" required />
				</label>
				<button type="submit">Sign in</button>
			</form>
			<Problem text={props.problem} />
			<p class="quiet">An admin can make you one. The first admin's is in the server's admin.token file.</p>
		</main>
	);
}

function CurrentPage({ hash }: { hash: string }): JSX.Element {
	const [, run, job] = /^#\/runs\/(\d+)(?:\/jobs\/(\d+))?$/.exec(hash) ?? [];
	if (run) return <RunPage key={run} id={Number(run)} job={job ? Number(job) : undefined} />;
	if (hash === "#/workers") return <Workers />;
	return <Runs cursor={/^#\/before\/(\d+)$/.exec(hash)?.[1]} />;
}

function Farm({ hash }: { hash: string }): JSX.Element {
	const me = useLive<User>("/me", () => false).value;
	useEffect(() => {
		const control = new AbortController();
		void listen(control.signal);
		return () => control.abort();
	}, []);
	return (
		<>
			<nav>
				<img src="assets/icon.svg" alt="Kiln" />
				<a href="#/">Runs</a>
				<a href="#/workers">Workers</a>
				<span class="far quiet">{me?.name}</span>
				<button type="button" onClick={() => setToken(null)}>
					Sign out
				</button>
			</nav>
			<main>
				<CurrentPage hash={hash} />
			</main>
		</>
	);
}

const whereabouts = (): { hash: string; token: string | null } => ({ hash: location.hash, token: token() });

function App(): JSX.Element {
	const [now, setNow] = useState(whereabouts);
	const [problem, setProblem] = useState<string>();
	useEffect(() => {
		for (const name of ["hashchange", "kiln-token"]) addEventListener(name, () => setNow(whereabouts()));
	}, []);
	return now.token ? (
		<Farm key={now.token} hash={now.hash} />
	) : (
		<SignIn problem={problem} onProblem={setProblem} />
	);
}

takeToken();
addEventListener("hashchange", takeToken);
render(<App />, document.body);
