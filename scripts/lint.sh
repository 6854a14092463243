#!/usr/bin/env bash
# Usage: lint.sh [--fix]
# Runs every linter and the type checker. With --fix it only formats.
set -euo pipefail

PATH=$PWD/node_modules/.bin:$PATH
folders=(cli common examples packaging scripts server tests workers)
mapfile -t c_files < <(find "${folders[@]}" -name '*.[ch]')
mapfile -t shell_files < <(find "${folders[@]}" -name '*.sh' -o -name '*.bash')

if [[ ${1-} == --fix ]]; then
	clang-format -i "${c_files[@]}"
	exec biome check --write
fi

clang-format --dry-run --Werror "${c_files[@]}" 2>&1 | head -n 50
shellcheck -x .ci/run "${shell_files[@]}"
biome ci --error-on-warnings --colors=off
tsc

# The OpenAPI linter needs a newer Node than the build does, and CI must not go without it.
if [[ -n ${CI-} ]] || node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; then
	REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true \
		redocly lint --config redocly.yaml --format stylish build/gen/openapi.json
else
	echo "The OpenAPI linter was not run: it needs Node 20.19 or later." >&2
fi

mapfile -t flags <build/gen/flags
# With its default of 225,000 steps a function, the analyzer takes as long as all the tests.
flags+=(-Xclang -analyzer-config -Xclang max-nodes=30000)
printf '%s\n' "${c_files[@]}" | grep '\.c$' |
	xargs -P "$(nproc)" -I FILE clang-tidy --quiet FILE -- "${flags[@]}" 2>&1 |
	{ grep -v 'warnings\? generated' || true; }
