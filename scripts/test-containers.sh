#!/usr/bin/env bash
# Runs jobs through `image:` in real containers: Podman's, and Apptainer's where micromamba can install it.
set -euo pipefail
# shellcheck source=scripts/container-env.bash
source scripts/container-env.bash

if command -v micromamba >/dev/null; then
	export KILN_TEST_MICROMAMBA=1
fi
exec scripts/test.sh tests/optional/containers.mjs
