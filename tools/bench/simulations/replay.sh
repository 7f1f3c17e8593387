#!/usr/bin/env bash
# Replays a simulation's trace on the `node` machine, and prints its speed as a share of the sum of all processors'.
# "steady" is the middle half of the kernel's tasks, "all steps" adds the first uploads, and "whole" the set-up too.
# usage: replay.sh WEFT TRACE KERNEL [OPTION OF weft replay]...
# example: replay.sh build/tools/weft/weft gas.trace block_sweep --sched ws
set -euo pipefail
if (($# < 3)); then
    sed -n '2,5s/^# //p' "$0"
    exit 2
fi
weft=$1 trace=$2 kernel=$3
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
speed=$((64 + 4 * 30)) # of `node`, in cores

"$weft" replay "$trace" --machine node -o "$folder/replayed" "${@:4}" >"$folder/summary"
"$weft" export "$trace" -o "$folder/recorded.csv"
"$weft" export "$folder/replayed" -o "$folder/replayed.csv"

# Each line is a task's start and end in the replay, and its time on a recorded core.
columns() { grep -F ",\"$kernel\"," "$folder/$1.csv" | cut -d, -f "$2"; }
paste -d, <(columns replayed 10,11) <(columns recorded 12) | sort -t, -n -k 2 | awk -F, -v speed=$speed '
    { end[NR] = $2; work[NR] = work[NR - 1] + $3; if (NR == 1 || $1 < first) first = $1 }
    END { from = int(NR / 4); to = NR - from
          printf "steady %.1f%%, all steps %.1f%%, ", 100 * (work[to] - work[from]) / speed / (end[to] - end[from]),
                 100 * work[NR] / speed / (end[NR] - first) }'
awk '$1 == "area" { bound = $3 } END { printf "whole %.1f%%; %.0f MB moved\n", 100 * bound / $2, $5 }' "$folder/summary"
