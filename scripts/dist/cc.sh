#!/usr/bin/env bash
# Usage: cc.sh ARCH ARGUMENT...
# Debian's gcc for that architecture, seeing only glibc 2.17 and the static libraries in build/cross.
set -euo pipefail

cross=$(realpath "$(dirname "$0")/../../build/cross")
machine=${1/ppc64le/powerpc64le}
root=$cross/glibc/$machine-conda-linux-gnu/sysroot
usr=$cross/$1/usr
gcc=$machine-linux-gnu-gcc
shift

exec "$gcc" --sysroot="$root" -nostdinc -isystem "$("$gcc" -print-file-name=include)" \
	-isystem "$root/usr/include" -isystem "$usr/include" -isystem "$usr/include/$machine-linux-gnu" \
	-B"$root/usr/lib64" -L"$root/usr/lib64" -L"$root/lib64" -L"$usr/lib" -L"$usr/lib/$machine-linux-gnu" \
	-static-libgcc "$@"
