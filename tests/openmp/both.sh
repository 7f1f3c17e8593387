#!/usr/bin/env bash
# Runs each case of a program on libgomp and on Weft, and checks who ran its tasks.
# usage: both.sh LIBWEFT-OMP PROGRAM [CASE-GLOB]
set -uo pipefail

library=$(realpath "$1") program=$(realpath "$2") wanted=${3-*}
folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
passed=0 failed=0

# The summary has a line for each function whose tasks Weft ran. Any other message is a fault.
output_shows() { # SERVICE
    local output=${output#==*==WARNING: ASan doesn?t fully support makecontext*cases!}
    local messages=${output//weft: summary/}
    case $1 in
    plain) [[ -z $output ]] ;;
    served) [[ $output == *$'\n  task /'* && $messages != *weft:* ]] ;;
    *) [[ $output == weft:*"$1"* && $output != *$'\n'* ]] ;;
    esac
}

run() { # CASE SERVICE VARIABLE=VALUE...
    if output=$(timeout "${CASE_SECONDS-60}" env "${@:3}" "$program" "$1" 2>&1 </dev/null) && output_shows "$2"; then
        passed=$((passed + 1))
    else
        printf 'FAILED with status %d: %s %s %s\nexpected: %s\n%s\n' $? "${*:3}" "$program" "$1" "$2" "$output"
        failed=$((failed + 1))
    fi
}

# libgomp leaks the table of an implicit task's dependences.
plain=(ASAN_OPTIONS="${ASAN_OPTIONS-}:detect_leaks=0")
weft=(LD_PRELOAD="$library" WEFT_STATS=1)
while read -r name service; do
    # shellcheck disable=SC2053 # it is a pattern
    [[ $name == $wanted ]] || continue
    for threads in 1 2 16; do
        run "$name" plain OMP_NUM_THREADS=$threads "${plain[@]}"
        run "$name" "$service" OMP_NUM_THREADS=$threads "${weft[@]}"
    done
    # Statistics and traces both time every task, which takes other paths.
    [[ $service != served ]] || run "$name" plain OMP_NUM_THREADS=2 LD_PRELOAD="$library"
    # A trace changes how regions start and end.
    run "$name" "$service" OMP_NUM_THREADS=3 "${weft[@]}" WEFT_TRACE="$folder/trace"
done < <("$program")

echo "$passed runs passed, $failed failed"
((failed == 0 && passed > 0))
