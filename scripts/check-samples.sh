#!/usr/bin/env bash
# Usage: check-samples.sh FOLDER
# Prints what Kiln reads from each file under the folder, beside what its INDEX.tsv expects, if it
# has one (columns: file, source, expected). Fails if a log reads otherwise a byte at a time.
# A file in a folder that is named after a vendor's or a scheduler's program is read as its output.
set -euo pipefail

folder=${1:?give the folder, as in: make check-samples SAMPLES=DIR}
status=0

reading() {
	build/bin/kiln check - --log "$@" <<<'steps: [{run: "true", nonfinite: allow}]' | sed '$d'
}

mapfile -t flags < <(make -s -f scripts/build.mk build/gen/flags && cat build/gen/flags)
read -r -a libraries < <(pkg-config --libs jansson libpcre2-8 libcrypto)
cc "${flags[@]}" -o build/read-pjm tests/samples/pjm.c build/workers.a build/common.a "${libraries[@]}" -lm

while IFS= read -r -d '' name; do
	is_log=''
	case $name in
	pj*) whole=$(build/read-pjm "${name%%/*}" "$folder/$name") ;;
	*) whole=$(node tests/samples/hardware.mjs "$folder/$name") || { is_log=1 && whole=$(reading "$folder/$name"); } ;;
	esac
	echo "$name"
	if [[ -f $folder/INDEX.tsv ]]; then
		name=$name awk -F '\t' '$1 == ENVIRON["name"] { print "  expected: " $3 }' "$folder/INDEX.tsv"
	fi
	while IFS= read -r line; do echo "  ${line:-nothing}"; done <<<"$whole"
	if [[ $is_log && $whole != "$(reading "$folder/$name" --read-size 1)" ]]; then
		echo "  IT READS OTHERWISE A BYTE AT A TIME"
		status=1
	fi
done < <(find "$folder" -type f ! -name INDEX.tsv -printf '%P\0' | sort -z)
exit "$status"
