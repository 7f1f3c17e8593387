#!/usr/bin/env bash
# Runs each case of a program with a library preloaded.
# usage: each.sh LIBRARY PROGRAM
set -euo pipefail

library=$(realpath "$1") program=$(realpath "$2")
# This sizes the stacks of the main thread and of libgomp's alike.
ulimit -S -s 8192
cases=$("$program")
while read -r name _; do
    echo "$name"
    timeout 60 env LD_PRELOAD="$library" "$program" "$name" </dev/null
done <<<"$cases"
