#!/usr/bin/env bash
# Runs the examples on real frameworks and compilers, through a real farm. What Debian lacks comes
# from conda-forge, into build/tools: about 650 MB to download, and 3.5 GB on disk.
set -euo pipefail

from_conda() {
	local prefix=$PWD/build/tools/$1
	shift
	[[ -e $prefix/installed ]] && return
	if ! command -v micromamba >/dev/null; then
		echo "These tests need micromamba, to install $*." >&2
		exit 1
	fi
	echo "Installing $*"
	rm -rf "$prefix"
	micromamba create -q -y -p "$prefix" -c conda-forge --override-channels "$@"
	touch "$prefix/installed"
}

scripts/install-packages.sh real
from_conda tensorflow python=3.11 tensorflow-cpu=2.15.0
from_conda pytorch python=3.11 pytorch-cpu numpy
from_conda cuda cuda-nvcc-tools=12.9 cuda-nvcc-impl=12.9 cuda-cuobjdump=12.9

KILN_TEST_BIN=build/bin exec node --test-reporter=spec tests/optional/real.mjs
