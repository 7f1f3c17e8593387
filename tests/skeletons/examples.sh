#!/usr/bin/env bash
# Each example gives on three ranks what it gives alone. weft-bench compares them with hand-written programs.
# usage: examples.sh MPIEXEC EXAMPLE...
# shellcheck source-path=SCRIPTDIR
mpiexec=$(realpath "$1")
mapfile -t examples < <(realpath "${@:2}")
source "$(dirname "$0")/../project/check.sh"

results_agree() { # PROGRAM ARGUMENT...
    local alone spread
    alone=$("$@") && spread=$("$mpiexec" -n 3 "$@") || return
    printf '%s\n' "$alone" "$spread"
    awk -v a="${alone##* }" -v b="${spread##* }" 'BEGIN { exit !(a != 0 && (a - b) ^ 2 < 1e-8 * a ^ 2) }'
}

for example in "${examples[@]}"; do
    case ${example##*/} in
    frobenius | cannon) n=301 ;;
    *) n=3001 ;;
    esac
    check "${example##*/}" results_agree "$example" n=$n steps=2
done
