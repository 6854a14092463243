#!/usr/bin/env bash
# Runs the API and end-to-end tests against build/tsan/, and fails on any report of ThreadSanitizer's.
set -euo pipefail
shopt -s nullglob

# One test runs the server as another user.
reports=$(mktemp -d)
chmod 1777 "$reports"
trap 'rm -r "$reports"' EXIT

status=0
TSAN_OPTIONS="log_path=$reports/report second_deadlock_stack=1" KILN_TEST_BIN=build/tsan/bin \
	ONLY=${ONLY:-api/ e2e/} scripts/test.sh || status=1
for report in "$reports"/*; do
	cat "$report"
	status=1
done
exit "$status"
