#!/usr/bin/env bash
# A program built with -fsanitize=thread, on the installed library, which was not.
# usage: races.sh BUILD-FOLDER
# shellcheck source-path=SCRIPTDIR
tree=$(realpath "$1")
source "$(dirname "$0")/../project/check.sh"

check "Weft installs" meson install -C "$tree" --no-rebuild --tags runtime,devel --destdir "$PWD/root" || exit
description=$(find "$PWD/root" -name weft.pc)
read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$PWD/root PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 \
    pkg-config --cflags --libs "$description")
export LD_LIBRARY_PATH=${description%/pkgconfig/*}

build() { # COMPILER SOURCE...
    "$@" -fsanitize=thread -g -O1 "${flags[@]}" -lm -pthread -o program
}

races() { # FORGOTTEN
    local output
    output=$(./program "$1" 2>&1)
    echo "$output"
    grep -q 'ThreadSanitizer: data race' <<<"$output" && grep -q 'add_cpu' <<<"$output"
}

for pair in "${compilers[@]}"; do
    cc=${pair%:*}
    if ! build "$cc" -xc - -xnone <<<'int main(void) { return 0; }' || ! ./program; then
        echo "not tried: $cc, whose ThreadSanitizer does not work here"
        continue
    fi
    tried=1
    check "$cc builds the program" build "$cc" "$SOURCE/tests/check/races.c" || continue
    for workers in 1 3; do
        export WEFT_WORKERS=$workers
        check "$cc, $workers workers: nothing is reported of a correct program" ./program none
        for forgotten in input reader sibling wait; do
            check "$cc, $workers workers: a forgotten $forgotten is a race" races $forgotten
        done
    done
    check "$cc builds the stencil" build "$cc" "$SOURCE"/examples/{stencil,example}.c || continue
    WEFT_DEVICES=all check "$cc: nothing is reported with a device" ./program n=64 tile=32 steps=4 on=opencl
done
[[ -v tried ]] || exit 77
