#!/usr/bin/env bash
# Usage: loopback-only.sh COMMAND...
# Runs a command as root, in a network namespace that has only loopback. Slurm's srun listens on every address.
set -euo pipefail

if ((EUID != 0)); then
	exec sudo env "PATH=$PATH:/usr/sbin" "$0" "$@"
fi
# Slurm resolves names with AI_ADDRCONFIG, which finds nothing on a host whose only address is 127.0.0.1.
# shellcheck disable=SC2016
exec unshare --net sh -ec 'ip link set lo up; ip address add 127.0.0.2/8 dev lo; exec "$@"' - "$@"
