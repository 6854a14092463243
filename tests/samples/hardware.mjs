// Usage: hardware.mjs FILE. Probes a simulated host that has this saved output, and prints what is found.
// The file's folder says whose output it is. For a folder that names no hardware, the status is 1.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";

const file = process.argv[2];
const text = fs.readFileSync(file, "utf8");
const node = "sys/class/kfd/kfd/topology/nodes/1";
const printing = (program, content = text) => ({
	[`bin/${program}`]: `#!/bin/sh\n/bin/cat <<'END'\n${content}\nEND\n`,
});
const npus = (count) =>
	printing(
		"npu-smi",
		[...Array(count).keys()].map((id) => `| ${id} 910A | OK | 1 1 |\n| 0 | NA | 0 0 / 1 |`).join("\n"),
	);

/** A saved query has whatever fields its author chose, so the likely ones are named in a header. */
function nvidia() {
	if (text.startsWith("GPU 0:")) return printing("nvidia-smi", `0, GPU, 0, 0, 0, Enabled\n${text}`);
	if (!text.includes(", ") || text.includes("name")) return printing("nvidia-smi");
	const values = text.trim().split(", ");
	const names = values.map((value) =>
		/^[A-Z][a-z]+[A-Z ]/.test(value)
			? "name"
			: /^\d{3}\.\d\d$/.test(value) && !/\.00$/.test(value)
				? "driver_version"
				: /^\d{4}$/.test(value)
					? "memory.total"
					: "other",
	);
	const missing = ["name", "memory.total"].filter((name) => !names.includes(name));
	return printing(
		"nvidia-smi",
		`${[...names, ...missing].join(", ")}\n${[...values, ...missing.map(() => "[N/A]")].join(", ")}`,
	);
}

const hosts = {
	cpuinfo: () => ({ "proc/cpuinfo": text }),
	fcc: () => printing("fcc"),
	"nvidia-smi": nvidia,
	kfd: () =>
		text.includes("heap_type")
			? { [`${node}/properties`]: "simd_count 1\n", [`${node}/mem_banks/0/properties`]: text }
			: { [`${node}/properties`]: text },
	rocminfo: () => printing("rocminfo"),
	"rocm-smi": () => printing("rocm-smi"),
	"amd-smi": () => printing("amd-smi"),
	"npu-smi": () => printing("npu-smi"),
	hccn: () =>
		text.includes("ipaddr")
			? { ...npus(1), ...printing("hccn_tool") }
			: { ...npus(8), "etc/hccn.conf": text },
	cann: () => ({
		[text.includes("Install")
			? "etc/ascend_install.info"
			: "usr/local/Ascend/ascend-toolkit/latest/version.cfg"]: text,
	}),
};

const host = hosts[basename(dirname(file))];
if (!host) process.exit(1);
const root = fs.mkdtempSync(join(tmpdir(), "kiln-sample-"));
const probe = () =>
	JSON.parse(
		execFileSync("build/bin/kiln-agent", ["probe", `--sysroot=${root}`], {
			env: { PATH: join(root, "bin") },
			stdio: "pipe",
		}),
	);
const bare = probe().facts;
for (const [path, content] of Object.entries(host())) {
	fs.mkdirSync(dirname(join(root, path)), { recursive: true });
	fs.writeFileSync(join(root, path), content, { mode: 0o755 });
}
const { facts, devices, loads } = probe();
fs.rmSync(root, { recursive: true });

const pairs = (object, shown) =>
	Object.entries(object)
		.filter(shown)
		.map(([name, value]) => `${name}=${value}`)
		.join(" ");
const known = ([name, value]) =>
	value !== null && `${value}` !== "" && !["kind", "id", "numa"].includes(name);
console.log(pairs(facts, ([name, value]) => bare[name] !== value) || "no facts");
for (const [index, device] of devices.entries())
	console.log(`${device.kind} ${device.id}: ${pairs(device, known)}; load: ${pairs(loads[index], known)}`);
