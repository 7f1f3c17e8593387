#!/usr/bin/env bash
# Every skeleton on 1 and 2 workers, 0 and 2 devices, and 1, 3 and 4 ranks. The suite runs a few of these.
# usage: matrix.sh MPIEXEC PROGRAM [LARGE-SIZE]
# shellcheck source-path=SCRIPTDIR
mpiexec=$(realpath "$1") program=$(realpath "$2") large=${3:-300007}
source "$(dirname "$0")/../project/check.sh"
export POCL_DEVICES='pthread pthread' POCL_MAX_PTHREAD_COUNT=1

for ranks in 1 3 4; do
    launcher=("$mpiexec" -n "$ranks")
    ((ranks > 1)) || launcher=()
    for workers in 1 2; do
        for place in none:cpu 0,1:opencl 0,1:any; do
            check "ranks $ranks, workers $workers, devices ${place%:*}, on ${place#*:}" \
                env WEFT_WORKERS="$workers" WEFT_DEVICES="${place%:*}" "${launcher[@]}" "$program" "${place#*:}" "$large"
        done
    done
done
