#!/usr/bin/env bash
# Usage: test-optional.sh s3|ssh
# Runs a test that needs a real server of that kind. If the PATH has none, it comes from conda-forge,
# into build/: Debian has no MinIO, and its OpenSSH would start listening on this machine.
set -euo pipefail

case $1 in
s3) program=minio package=minio-server ;;
ssh) program=sshd package=openssh ;;
esac

tools=$PWD/build/tools/$package
PATH=$PATH:$tools/bin:/usr/sbin
if ! command -v "$program" >/dev/null; then
	if ! command -v micromamba >/dev/null; then
		echo "This test needs $program on the PATH, or micromamba to install it." >&2
		exit 1
	fi
	micromamba create -q -y -p "$tools" -c conda-forge --override-channels "$package"
fi
exec scripts/test.sh "tests/optional/$1.mjs"
