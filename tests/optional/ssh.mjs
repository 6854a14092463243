// `make test-ssh`: a private repository behind a real sshd, which is started for each connection.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { it } from "node:test";
import { withFarm } from "../support/farm.mjs";
import { Repository } from "../support/git.mjs";
import { listen, succeed } from "../support/programs.mjs";

withFarm("sources over ssh", {}, (farm) => {
	it("takes a key as a secret, and notices a changed host key", async (t) => {
		const repo = new Repository(farm, "a", { f: "" });
		const sshd = await succeed("sh", ["-c", "command -v sshd"]);
		for (const key of ["host", "impostor", "user"])
			await succeed("ssh-keygen", ["-q", "-N", "", "-t", "ed25519", "-f", farm.path(key)]);
		// Started by root, sshd needs a user and a folder of its own.
		const user = process.getuid() === 0 ? "postgres" : userInfo().username;
		const uid = Number(await succeed("id", ["-u", user]));
		await succeed("sh", ["-c", 'chmod 711 .; chown -R "$0" repos host impostor', user], { cwd: farm.dir });
		let hostKey = "host";
		const server = createServer({ pauseOnConnect: true }, (socket) => {
			const options = [
				`HostKey=${farm.path(hostKey)}`,
				`AuthorizedKeysFile=${farm.path("user.pub")}`,
				"StrictModes=no",
				"AuthenticationMethods=publickey",
			];
			const flags = ["-i", "-e", "-f", "/dev/null", ...options.flatMap((option) => ["-o", option])];
			spawn(sshd, flags, { uid, stdio: [socket, socket, "inherit"] }).on("exit", () => socket.destroy());
		});
		const port = await listen(server);
		t.after(() => server.close());

		const git = `ssh://${user}@127.0.0.1:${port}${repo.path}`;
		const file = { sources: { src: { git, secret: "KEY" } }, steps: ["ls src/f"] };
		const storeKey = (name) =>
			farm.ok("PUT", "/secrets/KEY", {
				body: readFileSync(farm.path(name), "utf8").replaceAll("\n", "\r\n"),
			});
		await storeKey("impostor");
		await farm.expect("error", file, /refused the secret|authenticate/);
		await storeKey("user");
		await farm.expect("passed", file);
		hostKey = "impostor";
		await farm.expect("error", file, /host key has changed/);
	});
});
