// The kills, pauses and cuts. They overlap, but each victim suffers one at a time.
import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { signal } from "./service.mjs";

const kill = { begin: (service) => service.stop("SIGKILL"), end: (service) => service.start() };
const stop = { begin: (service) => service.pause(), end: (service) => service.resume() };
const cut = (how) => ({ begin: (link) => link.cut(how), end: (link) => link.mend() });
// The requests that would do harm twice: a submission, an acceptance and a piece of a log.
const mute = {
	begin: (link) => ["POST /api/v1/runs ", "/accept ", '"chunks"'].map((text) => link.loseReplyTo(text)),
	end() {},
};

/** A variable of a process, and its parent. Throws once it has gone. */
const variable = (pid, name) =>
	new RegExp(`(?:^|\0)${name}=([^\0]*)`).exec(readFileSync(`/proc/${pid}/environ`, "latin1"))?.[1];
const parentOf = (pid) => readFileSync(`/proc/${pid}/stat`, "latin1").replace(/.*\) /s, "").split(" ")[1];
const isSupervisor = (pid) => readFileSync(`/proc/${pid}/comm`, "latin1") === "kiln-supervisor\n";

export class Faults {
	/** How many of each kind have happened. */
	counts = {};
	/** The attempts whose supervisors were killed, as JOB.ATTEMPT. */
	killed = new Set();
	#deck = [];
	#busy = new Map();

	constructor(rig, random, log) {
		Object.assign(this, { rig, random, log });
	}

	get total() {
		return Object.values(this.counts).reduce((a, b) => a + b, 0);
	}

	/** The kinds come as cards from a shuffled deck, so that a short run meets them all. */
	strike() {
		if (!this.#deck.length) this.#deck = this.#kinds();
		const [[kind, effect, victims]] = this.#deck.splice(this.random(this.#deck.length), 1);
		const duration = 50 + this.random(this.random(10) ? 1200 : 4000);
		if (!effect && !this.#killSupervisor(this.random(1000))) return;
		this.counts[kind] = (this.counts[kind] ?? 0) + 1;
		for (const victim of victims ?? []) {
			const suffer = async () => {
				this.log(`${kind}: ${victim.name}, for ${duration} ms`);
				await effect.begin(victim);
				await pause(duration);
				effect.end(victim);
			};
			this.#busy.set(victim, (this.#busy.get(victim) ?? Promise.resolve()).then(suffer));
		}
	}

	untilOver() {
		return Promise.all(this.#busy.values());
	}

	#kinds() {
		const { servers, agents, postgres, services, links } = this.rig;
		const one = (list) => [list[this.random(list.length)]];
		const agentsLinks = () => {
			const [{ name }] = one(agents);
			return links.agent.filter((link) => link.name.startsWith(name));
		};
		return [
			["kill a server", kill, one(servers)],
			["kill an agent", kill, one(agents)],
			["kill an agent", kill, one(agents)],
			["kill PostgreSQL", kill, [postgres]],
			["kill them all", kill, services],
			["kill a supervisor"],
			["pause a server", stop, one(servers)],
			["pause an agent", stop, one(agents)],
			["pause PostgreSQL", stop, [postgres]],
			...["reset", "stall", "deafen"].flatMap((how) => [
				["cut an agent off", cut(how), agentsLinks()],
				["cut a server from PostgreSQL", cut(how), one(links.server)],
			]),
			["cut the user off", cut("deafen"), links.user],
			["lose replies", mute, [...links.agent, ...links.user]],
		];
	}

	/** One of those whose step is running now. False if there is none. */
	#killSupervisor(choice) {
		const steps = this.rig.leftovers().flatMap((pid) => {
			try {
				const [parent, job] = [parentOf(pid), variable(pid, "KILN_JOB")];
				return job && isSupervisor(parent) ? [[parent, `${job}.${variable(pid, "KILN_ATTEMPT")}`]] : [];
			} catch {
				return [];
			}
		});
		if (!steps.length) return false;
		const [supervisor, attempt] = steps[choice % steps.length];
		this.log(`kill a supervisor: ${attempt}`);
		this.killed.add(attempt);
		signal(supervisor, "SIGKILL");
		return true;
	}
}
