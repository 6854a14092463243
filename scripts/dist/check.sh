#!/usr/bin/env bash
# Usage: check.sh PROGRAM...
# Fails if a program needs more of a host than glibc 2.17, or could not be loaded on 64 KiB pages.
set -euo pipefail
export LC_ALL=C

status=0
refuse() {
	echo "$program $1" >&2
	status=1
}

for program; do
	elf=$(readelf --wide --program-headers --dynamic --version-info "$program")
	newest=$({ echo GLIBC_2.17 && grep -o 'GLIBC_[A-Z0-9_.]*' <<<"$elf"; } | sort -V | tail -n 1)
	[[ $newest == GLIBC_2.17 ]] || refuse "needs $newest"
	while read -r library; do
		[[ $library =~ ^(lib(c|m|dl|rt|pthread)|ld64|ld-linux.*)\.so ]] || refuse "needs $library"
	done < <(sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' <<<"$elf")
	while read -r alignment; do
		((alignment >= 65536)) || refuse "has a segment that is aligned to only $((alignment)) bytes"
	done < <(awk '$1 == "LOAD" { print $NF }' <<<"$elf")
done
exit "$status"
