#!/usr/bin/env bash
# Usage: fuzz.sh SECONDS [TARGET]...
# Runs each fuzzer for that long. What it learns stays in build/fuzz/corpus/, and what it finds in build/fuzz/found/.
set -euo pipefail

out=build/fuzz
seconds=$1
shift
(($#)) || mapfile -t all < <(ls tests/fuzz/seeds)
status=0
for target in "$@" "${all[@]}"; do
	mkdir -p "$out/corpus/$target" "$out/found"
	log=$out/$target.log
	# A log's input must be able to pass the longest line that is read whole.
	[[ $target == log ]] && size=20000 || size=4096
	if UBSAN_OPTIONS=print_stacktrace=1 "$out/bin/fuzz-$target" -max_total_time="$seconds" -max_len="$size" -timeout=60 \
		-artifact_prefix="$out/found/$target-" "$out/corpus/$target" "tests/fuzz/seeds/$target" >"$log" 2>&1; then
		awk -v target="$target" '/DONE/ { print "ok     " target " (" substr($1, 2) " inputs, " $4 " edges)" }' "$log"
	else
		grep -v '^#[0-9]\|fuzzer::' "$log" | tail -n 60
		echo "FAILED $target"
		status=1
	fi
done
exit "$status"
