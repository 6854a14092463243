#!/usr/bin/env bash
# Usage: test-containers.sh containers|packages
# Runs that optional test with a real Podman. Apptainer and Compose join in where micromamba can install them.
set -euo pipefail
# shellcheck source=scripts/container-env.bash
source scripts/container-env.bash

if command -v micromamba >/dev/null; then
	export KILN_TEST_MICROMAMBA=1
fi
exec node --test-reporter=spec "tests/optional/$1.mjs"
