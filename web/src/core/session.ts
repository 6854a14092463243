// Who is signed in, and the theme that this browser has chosen.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { User } from "./api";

export const Me = createContext<User>({} as User);
export const useMe = (): User => useContext(Me);

export const canWrite = (me: User): boolean => me.role !== "viewer";
export const canManage = (me: User, owner: string | null): boolean =>
	me.role === "admin" || (canWrite(me) && me.name === owner);

const THEME_KEY = "kiln.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme(): void {
	const system = systemIsDark.matches ? "dark" : "light";
	document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? system;
	dispatchEvent(new Event("kiln-theme"));
}

/** A choice that matches the system's goes back to following it. */
export function switchTheme(): void {
	const dark = document.documentElement.dataset.theme !== "dark";
	if (dark === systemIsDark.matches) localStorage.removeItem(THEME_KEY);
	else localStorage.setItem(THEME_KEY, dark ? "dark" : "light");
	applyTheme();
}

systemIsDark.addEventListener("change", applyTheme);
addEventListener("storage", applyTheme);
applyTheme();
