#!/usr/bin/env bash
# Random programs print the same bits built by the plain compiler, as CPU tasks and on devices.
# usage: random.sh WEFTCC RANDOM-PROGRAM PLACES
# RANDOM_PROGRAMS says how many to try, and RANDOM_SEED is the first one's seed.
# shellcheck source-path=SCRIPTDIR
weftcc=$(realpath "$1") generator=$(realpath "$2") places=$3 here=$(realpath "$(dirname "$0")")
source "$here/../project/check.sh"

program_agrees() { # SEED
    "$generator" "$1" >random.c && ${WEFTCC_CC:-cc} -w -ffp-contract=off random.c -lm -o plain &&
        TEST_FLAGS="${TEST_FLAGS-} -w" "$here/agree.sh" "$weftcc" plain "$places" random.c --
}

for ((seed = ${RANDOM_SEED:-1}, end = seed + ${RANDOM_PROGRAMS:-1}; seed < end; seed++)); do
    check "the program of seed $seed agrees" program_agrees $seed
done
