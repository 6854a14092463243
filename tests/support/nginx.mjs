// A real nginx on loopback. Debian's package is unpacked, since installing it would start a service.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { exec, freePort, start, until } from "./programs.mjs";

const UNPACK = `mkdir -p build/nginx && cd build/nginx && rm -f ./*.deb &&
	{ apt-get download nginx || { apt-get update && apt-get download nginx; }; } && dpkg-deb -x nginx_*.deb .`;

/** Its path, or undefined where it cannot be had. */
export async function findNginx() {
	const find = () => ["/usr/sbin/nginx", resolve("build/nginx/usr/sbin/nginx")].find(existsSync);
	if (!find()) await exec("bash", ["-c", UNPACK], { env: process.env, timeout: 120_000 });
	return find();
}

/** `site` gives the text of the http block from the address to listen on. */
export async function startNginx(program, farm, name, site) {
	const address = `127.0.0.1:${await freePort()}`;
	const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
		(kind) => `${kind}_temp_path ${kind};`,
	);
	const file = farm.write(
		`${name}/nginx.conf`,
		`daemon off; master_process off; pid pid; error_log stderr; events {}
		http { access_log off; ${folders.join(" ")} ${site(address)} }`,
	);
	const nginx = start(program, ["-p", farm.path(name), "-c", file]);
	await until("nginx listens", () => {
		if (nginx.child.exitCode !== null) throw new Error(nginx.stderr);
		return existsSync(farm.path(name, "pid"));
	});
	return Object.assign(nginx, { url: `http://${address}` });
}
