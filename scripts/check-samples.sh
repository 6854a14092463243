#!/usr/bin/env bash
# Usage: check-samples.sh FOLDER
# Prints what Kiln reads from each file under the folder, beside what its INDEX.tsv expects, if it
# has one (columns: file, source, expected). Fails if a file reads otherwise a byte at a time.
set -euo pipefail

folder=${1:?give the folder, as in: make check-samples SAMPLES=DIR}
status=0

reading() {
	build/bin/kiln check - --log "$@" <<<'steps: [{run: "true", nonfinite: allow}]' | sed '$d'
}

while IFS= read -r -d '' name; do
	whole=$(reading "$folder/$name")
	echo "$name"
	if [[ -f $folder/INDEX.tsv ]]; then
		name=$name awk -F '\t' '$1 == ENVIRON["name"] { print "  expected: " $3 }' "$folder/INDEX.tsv"
	fi
	while IFS= read -r line; do echo "  ${line:-nothing}"; done <<<"$whole"
	if [[ $whole != "$(reading "$folder/$name" --read-size 1)" ]]; then
		echo "  IT READS OTHERWISE A BYTE AT A TIME"
		status=1
	fi
done < <(find "$folder" -type f ! -name INDEX.tsv -printf '%P\0' | sort -z)
exit "$status"
