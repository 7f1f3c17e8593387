#!/bin/sh
# Usage: dropped_dependence.sh DRIVER CARELESS_RUNNER
# The driver must pass the careless runtime where no task reads another's block, and nowhere else.
set -eu
driver=$1 careless=$2

run() {
    "$driver" --quick --runtime other --other "$careless" "$@" 2>&1
}

run --row graph-independent --row graph-chains

caught() {
    if output=$(run "$@"); then
        echo "a dropped dependence went unnoticed with $*"
        exit 1
    fi
    echo "$output" | grep 'wrong result from other'
}

for graph in stencil stencil-range wavefront cholesky fft random; do
    caught --row "graph-$graph"
done
caught --graph stencil recorded
