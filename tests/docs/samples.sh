#!/usr/bin/env bash
# Builds and runs the samples of the manual. docs/architecture.md says how to mark one.
# usage: samples.sh BUILD-FOLDER [slow]
# shellcheck source-path=SCRIPTDIR
build=$(realpath "$1") slow=${2-}
source "$(dirname "$0")/../project/check.sh"
unset CFLAGS CPPFLAGS LDFLAGS
export PATH=$build/tools/weft:$build/tools/weftcc:$build/examples/gas:$build/examples/calcium:$PATH
# The samples leave pkg-config's output unquoted, so its paths go through links whose names have no blanks.
ln -s "$build" tree && ln -s "$SOURCE" checkout && cp -r tree/meson-uninstalled packages &&
    sed -i "s|^prefix=.*|prefix=$PWD/tree|; s|^srcdir=.*|srcdir=$PWD/checkout|" packages/*.pc || exit
export PKG_CONFIG_PATH=$PWD/packages${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
export LD_LIBRARY_PATH=$build${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} WEFT_CACHE=$PWD/cache
# Launchers that share a temporary folder race to make it.
export TMPDIR=$PWD

# What the samples take the reader to have. Their tools/dev only checks that the command exists.
fixtures_make() {
    mkdir -p fixtures/tools && cd fixtures && ln -s "$build" build &&
        cp "$SOURCE"/examples/{fifo.c,annotated/heat.c,annotated/arguments.h} . &&
        cp "$SOURCE/tests/project/programs/saxpy.c" prog.c && weftcc prog.c -o saxpy &&
        "$SOURCE/tools/dev" --help >tools/help || return
    printf 'LDLIBS = -lm\nheat:\n' >Makefile
    printf '#!/bin/sh\nWEFT_DEVICES=none exec ./saxpy\n' | tee program >solver
    # shellcheck disable=SC2016 # the script expands it
    printf '#!/bin/sh\ngrep -E "^  $1( |$)" tools/help\n' >tools/dev
    chmod +x program solver tools/dev
}

c_runs() { # FILE
    local flags=() launcher=()
    if grep -q '<weft/mpi.h>' "$1"; then read -ra flags < <(pkg-config --cflags --libs weft-mpi); fi
    if grep -qE '<weft/(mpi|arrays).h>' "$1"; then launcher=(mpiexec -n 2); fi
    silent weftcc -O1 -Wall -Wextra -Werror -fopenmp-simd -I.. "$1" "${flags[@]}" -lm -o sample &&
        "${launcher[@]}" ./sample
}

shell_runs() { # FILE
    bash -eo pipefail "$1" >printed
}

sample_check() { # PAGE LINE LANGUAGE NAME
    if [[ $4 != "$2.$3" ]]; then
        echo "a test or another sample has to use $1/$4"
        grep -qF "$1/$4" "$SOURCE"/tests/{docs/*.c,project/*.sh} || grep -qsF "$4" ./*.{sh,inc}
        return
    fi
    case $3 in
    c) c_runs "$4" ;;
    sh) shell_runs "$4" ;;
    slow) if [[ $slow ]]; then shell_runs "$4"; else bash -n "$4"; fi ;;
    output) diff "$4" printed ;;
    ini) WEFT_TRACE=sample.trace ./solver && weft replay sample.trace --machine "$4" ;;
    *) echo "nothing runs samples in $3" && false ;;
    esac
}

"$SOURCE/tests/docs/extract.sh" . >samples && check "the fixtures build" fixtures_make || exit
check "the manual has samples" grep -c '^guide ' samples
for page in $(cut -d ' ' -f 1 samples | uniq); do
    cp -an fixtures/. "$page" && cd "$page" || exit
    while read -r _ line language name; do
        check "$page.md:$line, $name" sample_check "$page" "$line" "$language" "$name" </dev/null
    done < <(grep "^$page " ../samples)
    for harness in "$SOURCE/tests/docs/$page"{,_*}.c; do
        [[ ! -e $harness ]] || check "${harness##*/}" c_runs "$harness"
    done
    cd ..
done
