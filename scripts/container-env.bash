# shellcheck shell=bash
# Sourced by the scripts that need real containers. Gives podman and buildah a store of their own under
# build/containers, with `localhost/kiln-base`: a minimal Debian 12 made here from this machine's package sources.
# The settings suit nested machines, where there may be no overlay file system, systemd or bridge.

if ((EUID != 0)); then
	exec sudo env "PATH=$PATH:/usr/sbin" "$0" "$@"
fi

containers=$PWD/build/containers
mkdir -p "$containers"
export CONTAINERS_STORAGE_CONF=$containers/storage.conf CONTAINERS_CONF=$containers/containers.conf
export KILN_TEST_BASE=$containers/base.tar

cat >"$CONTAINERS_STORAGE_CONF" <<TOML
[storage]
driver = "$(grep -qw overlay /proc/filesystems && echo overlay || echo vfs)"
graphroot = "$containers/store"
runroot = "/run/kiln-containers-$(cksum <<<"$containers" | cut -d' ' -f1)"
TOML
cat >"$CONTAINERS_CONF" <<TOML
[containers]
netns = "host"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
pull_policy = "never"
TOML

if [[ ! -e $KILN_TEST_BASE ]]; then
	echo "Making a base image"
	sources=/etc/apt/sources.list.d/debian.sources
	[[ -e $sources ]] || sources=/etc/apt/sources.list
	mmdebstrap --quiet --variant=apt --format=tar bookworm "$KILN_TEST_BASE.new" "$sources"
	mv "$KILN_TEST_BASE.new" "$KILN_TEST_BASE"
fi
podman image exists localhost/kiln-base || podman import -q "$KILN_TEST_BASE" localhost/kiln-base >/dev/null
