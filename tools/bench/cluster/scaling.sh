#!/usr/bin/env bash
# Traces a stencil on two ranks, and replays it. "check" compares that with real runs whose messages are delayed,
# and "scale" prints a step's time on up to 1,024 simulated nodes.
# usage: scaling.sh BUILD-FOLDER check|scale
set -euo pipefail
build=$(realpath "${1:?usage: scaling.sh BUILD-FOLDER check|scale}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

stencil() { WEFT_WORKERS=1 mpiexec -n 2 "$build/tools/bench/cluster/weft-bench-cluster-scaling" "$@"; }
makespan() { "$build/tools/weft/weft" replay "$@" | awk 'END { print $2 }'; }

# The middle one of five runs' figures, column by column.
medians() {
    local runs
    runs=$(for _ in 1 2 3 4 5; do "$@"; done)
    for ((column = 1; column <= $(wc -w <<<"$runs") / 5; column++)); do
        printf ' %9.3f' "$(cut -d ' ' -f "$column" <<<"$runs" | sort -g | sed -n 3p)"
    done
    echo
}

predict() { # DELAY
    stencil free 8 100 0 t >/dev/null
    printf 'cores = 1\n[network]\nlatency = %s us\n' "$1" >m
    echo "$(stencil free 8 100 "$1" real) $(makespan t --machine m)"
}

check() {
    echo 'delay/us   real/ms  replayed'
    for delay in 2 300 600 2000; do
        printf '%8d' "$delay"
        medians predict "$delay"
    done
}

steps=20
scale_once() { # FORM MACHINE
    stencil "$1" 256 "$steps" 0 t >/dev/null
    for nodes in 2 32 1024; do makespan t --machine "$2" --nodes "$nodes"; done |
        awk -v steps="$steps" '{ printf "%f ", $1 / steps } END { print "" }'
}

scale() {
    local foreign
    foreign=$("$build/tools/bench/cluster/weft-bench-cluster-far" 1024 | awk 'NR == 1 { print $(NF - 1) }')
    printf 'cores = 32\n[network]\nforeign task = %s ns\n' "$foreign" >loop.machine
    printf 'SIMULATED ms a step; a foreign task takes %s ns\nnodes  %10d%10d%10d\n' "$foreign" 2 32 1024
    printf 'free   ' && medians scale_once free cluster
    printf 'coupled' && medians scale_once coupled cluster
    printf 'loop   ' && medians scale_once free loop.machine
}

case ${2-} in
check) check ;;
scale) scale ;;
*) echo "usage: scaling.sh BUILD-FOLDER check|scale" >&2 && exit 2 ;;
esac
