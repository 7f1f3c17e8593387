#!/usr/bin/env bash
# Usage: symbols.sh LIBRARY...
# Weft's symbols have versions, and programs that were linked before they had any still run.
mapfile -t libraries < <(realpath "$@")
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/check.sh"
export LD_LIBRARY_PATH=${libraries[0]%/*} LD_BIND_NOW=1

symbols() { # LIBRARY
    readelf --wide --dyn-syms "$1" | awk '$4 ~ /FUNC|OBJECT/ && $7 ~ /^[0-9]+$/ { print $8 }'
}

has_versions() { # LIBRARY
    prints '^weft_\w+@@WEFT_' symbols "$1" && silent matches -vE '^weft_\w+@@?WEFT_|^P?MPI_\w+$' < <(symbols "$1")
}

# Builds a library of the same name and symbols in old/, with no versions and no code.
unversioned_make() { # LIBRARY
    local name=${1##*/}
    mkdir -p old
    symbols "$1" | sed 's/@.*//; s/.*/void &(void) {}/' |
        cc -shared -fPIC -Wl,-soname,"${name%.*.*}" -x c - -o "old/${name%%.*}.so"
}

# The program names each symbol of the first release.
old_names_resolve() { # LIBRARY
    local name=${1##*/} names
    mapfile -t names < <(sed -n '/^WEFT_.*0\.1 {/,/}/p' "$(find "$SOURCE/runtime" -name "${name%%.*}.map")" |
        grep -oE 'weft_\w+')
    {
        printf 'void %s(void);\n' "${names[@]}"
        echo "void (*all[])(void) = {$(printf '%s,' "${names[@]}")};"
        echo 'int main(void) { return !all[0]; }'
    } | cc -x c - -x none "old/${name%%.*}.so" -o all && silent ./all
}

saxpy_runs() { # LIBRARY
    cc -I"$SOURCE/include" "$SOURCE/tests/project/programs/saxpy.c" "$1" -o saxpy && prints '^0$' ./saxpy
}

for library in "${libraries[@]}"; do
    check "${library##*/} gives a version to each of Weft's symbols, and to none of MPI's" has_versions "$library"
    unversioned_make "$library"
    check "it has each symbol that an unversioned program may name" old_names_resolve "$library"
done
check "a program that was linked without versions runs" saxpy_runs old/libweft.so
check "it asks for none" fails . prints WEFT_ readelf --version-info saxpy
check "a program that is linked now runs" saxpy_runs "${libraries[0]}"
check "it asks for one" prints 'WEFT_0\.1' readelf --version-info saxpy
