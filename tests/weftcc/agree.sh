#!/usr/bin/env bash
# A program prints the same, to rounding, built by the plain compiler and by weftcc, wherever its tasks run.
# usage: agree.sh WEFTCC PLAIN-PROGRAM PLACES SOURCE... -- ARGUMENT...
# PLACES has some of the words workers, devices and oclgrind. The plain compiler builds foreign.c.
# shellcheck source-path=SCRIPTDIR
weftcc=$(realpath "$1") plain=$(realpath "$2") places=$3
shift 3
sources=()
for (( ; $#; )); do
    [[ $1 == -- ]] && shift && break
    sources+=("$(realpath "$1")")
    shift
done
arguments=("$@")
source "$(dirname "$0")/../project/check.sh"
read -ra flags <<<"${TEST_FLAGS-}"

program_build() { # OUTPUT [FLAG...]
    local file inputs=()
    for file in "${sources[@]}"; do
        if [[ $file == */foreign.c ]]; then
            ${WEFTCC_CC:-cc} "${flags[@]}" -c "$file" -o foreign.o && file=foreign.o
        fi
        inputs+=("$file")
    done
    silent "$weftcc" "${flags[@]}" -Wall -Wextra -Werror "${@:2}" "${inputs[@]}" -lm -o "$1"
}

output_agrees() { # COMMAND...
    "$@" "${arguments[@]}" >actual 2>errors || { cat errors && return 1; }
    cat errors
    [[ ! -s errors ]] && awk '
        NR == FNR { expected[FNR] = $0; lines = FNR; next }
        {
            wrong = split(expected[FNR], wanted) != NF
            for (i = 1; i <= NF; i++)
                wrong += $i != wanted[i] && !($i ~ /^[-0-9.e+]+$/ && ($i - wanted[i]) ^ 2 <= 1e-20 * $i ^ 2 + 1e-26)
            if (wrong) print "expected: " expected[FNR] "\ngot:      " $0
            failed += wrong
            seen++
        }
        END { exit failed || seen != lines }' expected actual
}

check "the sequential program prints something" prints . "$plain" "${arguments[@]}" || exit
"$plain" "${arguments[@]}" >expected

if [[ $places == *workers* ]] && check "weftcc builds it without a word" program_build anywhere; then
    for workers in 1 3; do
        check "$workers workers agree" output_agrees env WEFT_WORKERS=$workers WEFT_DEVICES=none ./anywhere
    done
fi
# With this macro, no task that has an OpenCL version has another.
[[ $places =~ devices|oclgrind ]] && { check "weftcc builds it for devices alone" program_build devices -Dcpu=opencl || exit; }
if [[ $places == *devices* ]]; then
    export POCL_DEVICES="pthread pthread" WEFT_DEVICES=all
    check "two devices agree" output_agrees ./devices
    check "workers and two devices together agree" output_agrees ./anywhere
fi
# It is stricter than a driver, and takes the path of a GPU through reductions.
if [[ $places == *oclgrind* ]]; then
    check "Oclgrind agrees, and finds no fault" output_agrees env WEFT_DEVICES=all oclgrind --data-races ./devices
fi
