// Calls to the public API, with the token that this browser holds.
import type { components } from "../../build/gen/api";

type Schemas = components["schemas"];
export type Run = Schemas["Run"];
export type Job = Schemas["Job"];
export type Step = Schemas["Step"];
export type Artifact = Schemas["Artifact"];
export type User = Schemas["User"];
export type Worker = Schemas["Worker"];
export type Page<Item> = { items: Item[]; next: string | null };

const TOKEN_KEY = "kiln.token";

export const token = (): string | null => localStorage.getItem(TOKEN_KEY);

export function setToken(value: string | null): void {
	if (value === null) localStorage.removeItem(TOKEN_KEY);
	else localStorage.setItem(TOKEN_KEY, value);
	dispatchEvent(new Event("kiln-token"));
}

/** The server's own refusal, as opposed to a broken connection. */
export class Refusal extends Error {}

export async function call(path: string, init: RequestInit = {}): Promise<Response> {
	const headers = { Authorization: `Bearer ${token()}`, ...init.headers };
	const reply = await fetch(`api/v1${path}`, { ...init, headers });
	if (reply.ok) return reply;
	if (reply.status === 401 && headers.Authorization === `Bearer ${token()}`) setToken(null);
	const problem: Partial<Schemas["Problem"]> = await reply.json().catch(() => ({}));
	const detail = problem.detail ?? `HTTP status ${reply.status}`;
	throw reply.status < 500 ? new Refusal(detail) : new Error(detail);
}

export const read = async <Value>(path: string): Promise<Value> => (await call(path)).json();

/** Hands over a reply's bytes as they come. It rejects if the reply is cut short. */
export async function consume(reply: Response, take: (bytes: Uint8Array) => void): Promise<void> {
	const reader = reply.body?.getReader();
	for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) take(piece.value);
}

export const pause = (ms: number): Promise<void> => new Promise((done) => setTimeout(done, ms));

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
