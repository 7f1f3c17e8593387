#!/usr/bin/env bash
# Runs each case of a program with a library preloaded.
# usage: each.sh LIBRARY PROGRAM [CASE-GLOB]
set -euo pipefail

library=$(realpath "$1") program=$(realpath "$2") wanted=${3-*}
# This sizes the stacks of the main thread and of libgomp's alike.
ulimit -S -s 8192
cases=$("$program") passed=0
while read -r name _; do
    # shellcheck disable=SC2053 # it is a pattern
    [[ $name == $wanted ]] || continue
    echo "$name"
    timeout 60 env LD_PRELOAD="$library" "$program" "$name" </dev/null
    passed=$((passed + 1))
done <<<"$cases"
((passed > 0))
