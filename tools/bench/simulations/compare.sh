#!/usr/bin/env bash
# Times a simulation and its baseline, checks that they end with the same totals, and prints their median speeds.
# On several ranks, each message is delayed by the time of one of the baseline's undelayed steps.
# usage: compare.sh FOLDER-OF-THE-PROGRAMS gas|calcium RANKS THREADS-A-RANK OPTION...
# example: compare.sh build/tools/bench/simulations calcium 2 1 --cells 128 --steps 20
set -euo pipefail
if (($# < 4)); then
    sed -n '2,5s/^# //p' "$0"
    exit 2
fi
stem=$1/weft-bench-$2 ranks=$3 rounds=${ROUNDS:-3}
export WEFT_WORKERS=$4 OMP_NUM_THREADS=$4 WEFT_DEVICES=none OMP_SCHEDULE=${OMP_SCHEDULE:-dynamic}
shift 4
launcher=()
((ranks == 1)) || launcher=(mpiexec --bind-to none -n "$ranks")
log=$(mktemp)
trap 'rm "$log"' EXIT

# Each line is: RUNTIME N steps in S s: SPEED ... end: TOTALS
measure() {
    local output
    output=$("${launcher[@]}" "$stem-$1" "${@:2}" 2>&1) || { echo "$output" >&2 && exit 1; }
    echo "$1 $(grep -E 'steps in|^end:' <<<"$output" | tr -d , | paste -sd ' ')"
}

median() {
    awk -v runtime="$1" '$1 == runtime { print $7 }' "$log" | sort -g | sed -n "$(((rounds + 1) / 2))p"
}

if ((ranks > 1)); then
    BENCH_DELAY=$(measure openmp "$@" | awk '{ print $5 / $2 }')
    export BENCH_DELAY
    echo "messages are delayed by $BENCH_DELAY s"
fi
for ((round = 0; round < rounds; round++)); do
    measure openmp "$@"
    measure weft "$@"
done >"$log"
awk '{ for (i = 13; i <= NF; i++) if (NR == 1) first[i] = $i; else if (($i - first[i])^2 > 1e-22 * (1 + $i^2)) bad = 1 }
     END { if (bad || NF < 14) { print "the totals differ" > "/dev/stderr"; exit 1 } }' "$log"
awk -v weft="$(median weft)" -v openmp="$(median openmp)" \
    'BEGIN { printf "million cell updates a second: Weft %g, baseline %g, ratio %.2f\n", weft, openmp, weft / openmp }'
