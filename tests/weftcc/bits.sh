#!/usr/bin/env bash
# The programs in bits/ print the same whatever compiles them, and wherever their tasks run.
# usage: bits.sh WEFTCC PLACE, where PLACE is workers, devices or oclgrind
# shellcheck source-path=SCRIPTDIR
weftcc=$(realpath "$1") place=$2
source "$(dirname "$0")/../project/check.sh"
read -ra flags <<<"${TEST_FLAGS-}"
large=100 small=1

program_build() { # OUTPUT [FLAG...]
    mkdir "$1.objects" && cd "$1.objects" || return
    silent "$weftcc" "${flags[@]}" -Wall -Wextra -Werror -fopenmp-simd "${@:2}" -c \
        "$SOURCE"/tests/weftcc/bits/*.c && silent "$weftcc" "${flags[@]}" "${@:2}" ./*.o -lm -o "../$1"
}

agrees() { # COMMAND...
    # Oclgrind counts its compiler's warnings aloud.
    "$@" 2>&1 | sed '/^[0-9]* warnings\? generated/d' | diff expected -
}

check "weftcc builds it without a word" program_build anywhere || exit
WEFT_WORKERS=1 WEFT_DEVICES=none ./anywhere cpu "$([[ $place == oclgrind ]] && echo $small || echo $large)" \
    >expected || { tail -n 1 expected && exit 1; }

if [[ $place == workers ]]; then
    export WEFT_DEVICES=none
    for workers in 3 16; do
        check "$workers workers agree" agrees env WEFT_WORKERS=$workers ./anywhere cpu $large
    done
    [[ $TEST_FLAGS == *sanitize* ]] && exit
    for pair in "${compilers[@]}"; do
        compiler=${pair%:*}
        check "$compiler builds it for speed" program_build "$compiler" --weft-cc="$compiler" -Ofast -march=native &&
            check "and that agrees" agrees "./$compiler" cpu $large
    done
    exit
fi

# With this macro, no task that has an OpenCL version has another.
check "weftcc builds it for devices alone" program_build devices -Dcpu=opencl -O0 || exit
export WEFT_DEVICES=all
if [[ $place == devices ]]; then
    export POCL_WORK_GROUP_SPECIALIZATION=0
    check "a device agrees" agrees ./devices opencl $large
    for limit in 1 24; do
        check "with work-groups of $limit too" agrees env POCL_MAX_WORK_GROUP_SIZE=$limit ./devices opencl $large
    done
else
    # Only here do the items of a group share their work, as on a GPU.
    for limits in "--check-api" "--data-races --max-wgsize 24" "--local-mem-size 128"; do
        read -ra options <<<"$limits"
        check "Oclgrind agrees, and finds no fault: $limits" \
            agrees oclgrind "${options[@]}" ./devices opencl $small
    done
fi
