// Usage: node man/build.mjs PROGRAMS-FOLDER OUTPUT-FOLDER [PROGRAM]...
// Writes the man pages and the sample config files. Commands and options come from each program's
// own tables, and the rest from the NAME.roff beside this file, in place of whose ".OPTIONS" they go.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const [programs, output, ...chosen] = process.argv.slice(2);

const describe = (program, ...words) =>
	JSON.parse(execFileSync(resolve(programs, program), [...words, "--help=json"]));

const roff = (text) =>
	text.replaceAll("\\", "\\e").replaceAll("-", "\\-").replaceAll("'", "\\(aq").replace(/^\./, "\\&.");

function meaning({ help, required, repeatable, default: fallback }) {
	const more = [
		required && "Required.",
		repeatable && "May be repeated.",
		fallback && `Default: ${fallback}.`,
	];
	return [`${help[0].toUpperCase()}${help.slice(1)}.`, ...more.filter(Boolean)].join(" ");
}

function option(setting) {
	const flags = [setting.letter && `-${setting.letter}`, `--${setting.name}`].filter(Boolean);
	const value = setting.value ? ` \\fI${roff(setting.value)}\\fR` : "";
	return `.TP\n\\fB${roff(flags.join(", "))}\\fR${value}\n${roff(meaning(setting))}\n`;
}

/** The options that nearly every command takes are listed once. */
function commandSections(commands) {
	const common = commands.find(({ name }) => name === "whoami").settings;
	const isOwn = ({ key }) => !common.some((setting) => setting.key === key);
	const entries = commands.map(({ section, synopsis, about, settings }, index) => {
		const heading = section === commands[index - 1]?.section ? "" : `.SS ${roff(section)}\n`;
		const own = settings.filter(isOwn).map(option).join("");
		return `${heading}.TP\n.B ${roff(synopsis)}\n${roff(about)}\n${own && `.RS\n${own}.RE\n`}`;
	});
	return `.SH COMMANDS\n${entries.join("")}.SH COMMON OPTIONS\n${common.map(option).join("")}`;
}

function writePage(program, section, version, options) {
	const text = readFileSync(new URL(`${program}.roff`, import.meta.url), "utf8");
	const head = `.TH ${roff(program.toUpperCase())} ${section} "" "Kiln ${version}" Kiln\n.nh\n.ad l\n`;
	writeFileSync(join(output, `${program}.${section}`), head + text.replace(".OPTIONS\n", () => options));
}

const comment = (text) => text.replace(/(.{1,76})(?: |$)/g, "# $1\n");

/** Every line is a comment, so that the file sets nothing until it is edited. */
function writeSample(program, settings) {
	const entries = settings.map(
		(setting) =>
			`${comment(meaning(setting))}#${setting.key} = ${setting.default ?? setting.value ?? "yes"}\n`,
	);
	const head = comment(
		`Settings for '${program} --config FILE'. A variable or a flag overrides them. ` +
			`Words in capitals stand for your own values. See 'man ${program}'.`,
	);
	writeFileSync(join(output, `${program.replace("kiln-", "")}.conf`), [head, ...entries].join("\n"));
}

if (!output) {
	console.error("Usage: node man/build.mjs PROGRAMS-FOLDER OUTPUT-FOLDER [PROGRAM]...");
	process.exit(2);
}
mkdirSync(output, { recursive: true });
for (const program of chosen.length ? chosen : ["kiln", "kiln-agent", "kiln-server"]) {
	const usage = describe(program);
	if (program === "kiln") {
		writePage(program, 1, usage[0].version, commandSections(usage));
		continue;
	}
	const others = program === "kiln-agent" ? [describe(program, "probe")] : [];
	const taken = others.map(
		({ synopsis, settings }) =>
			`.PP\n.B ${roff(synopsis)}\ntakes ${roff(settings.map(({ name }) => `--${name}`).join(", "))}.\n`,
	);
	writePage(
		program,
		8,
		usage.version,
		`.SH OPTIONS\n${usage.settings.map(option).join("")}${taken.join("")}`,
	);
	writeSample(program, usage.settings);
}
