#!/bin/bash
# Fugaku's mpiexec: a rank's output goes to files of its own, and a silent rank gets none.
: "${PJM_JOBID:?mpiexec runs only in a job}"
calls=1
until mkdir "$PJM_LOCALTMP/mpiexec.$calls" 2>/dev/null; do calls=$((calls + 1)); done

ranks=$PJM_MPI_PROC
out='output.%j/%/1000r/%m/stdout'
err='output.%j/%/1000r/%m/stderr'
while [[ $1 == -* ]]; do
	case ${1/#--/-} in
	-n | -np | -c) ranks=$2 ;;
	-stdout-proc | -ofout-proc) out=$2 ;;
	-stderr-proc | -oferr-proc) err=$2 ;;
	-std-proc | -of-proc) out=$2 err=$2 ;;
	-std | -stdout | -stderr | -of | -ofout | -oferr) echo "[WARN] PLE 0605 plexec $1 is ignored." >&2 ;;
	-x) [[ $2 != *=* ]] || export "${2?}" ;;
	-mca) shift ;;
	*) echo "mpiexec: unknown option $1" >&2 && exit 1 ;;
	esac
	shift 2
done
if ((ranks > PJM_MPI_PROC)); then
	echo "[ERR.] PLE 0054 plexec The number of processes exceeds the limit ($PJM_MPI_PROC)." >&2
	exit 1
fi

# Usage: keep PATTERN RANK. Makes the file at the first byte.
keep() {
	local file=${1//%j/$PJM_JOBID} first
	file=${file//%\/1000r/$(($2 / 1000 * 1000))}
	file=${file//%m/$calls}.$calls.$2
	LC_ALL=C IFS= read -r -N 1 first || return 0
	[[ $file != */* ]] || mkdir -p "${file%/*}"
	{ printf %s "$first" && cat; } >>"$file"
}

rank() {
	set -o pipefail
	export PMIX_RANK=$1 PLE_RANK_ON_NODE=$(($1 % ${PJM_PROC_BY_NODE:-1}))
	{ "${@:2}" 2>&1 >&4 4>&- | keep "$err" "$1" 4>&-; } 4>&1 | keep "$out" "$1"
}

pids=()
for ((n = 0; n < ranks; n++)); do
	rank "$n" "$@" &
	pids+=($!)
done
status=0
for pid in "${pids[@]}"; do
	wait "$pid" || status=$?
done
exit "$status"
