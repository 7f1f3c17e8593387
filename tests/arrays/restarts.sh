#!/usr/bin/env bash
# Kills a rank again and again, restarting on another number of ranks, and compares the end with an unbroken run's.
# usage: restarts.sh MPIEXEC ARRAYS-HEAT KILLS [FIRST-SEED]
set -euo pipefail
mpiexec=$1 heat=$(realpath "$2") kills=$3 first=${4-1}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# Open MPI would give the surviving ranks a second to end by themselves.
export OMPI_MCA_odls_base_sigkill_timeout=0

"$heat" none expected 0
interrupted=0
for ((seed = first; seed < first + kills; seed++)); do
    # A launcher that has lost a rank may drop what the others said, or hang.
    timeout -k 5 100 "$mpiexec" -n $((seed * 3 % 4 + 1)) "$heat" saves result "$seed" >log 2>&1 || true
    grep -E 'start at step' log || true
    if grep -E 'FAILED|weft:|Sanitizer' log; then exit 1; fi
    if compgen -G 'saves/partial-*' >/dev/null; then interrupted=$((interrupted + 1)); fi
done
echo "$interrupted of $kills kills left a save unfinished"
rm -f result
"$mpiexec" -n 3 "$heat" saves result 0 | tee log
grep -qE 'start at step [1-9]' log
cmp expected result
