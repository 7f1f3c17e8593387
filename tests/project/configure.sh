#!/usr/bin/env bash
# What a plain `meson setup` gives, on a machine that has the library's dependencies and no others.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/check.sh"
unset CFLAGS CXXFLAGS CPPFLAGS

package_copy() {
    local needed
    cp -n "$(pkg-config --variable=pcfiledir "$1")/$1.pc" packages/
    for needed in $(pkg-config --print-requires --print-requires-private "$1" | cut -d ' ' -f 1); do
        package_copy "$needed"
    done
}

mkdir packages
for package in hwloc numa OpenCL; do package_copy "$package"; done

bare_setup() { # FOLDER [MESON-OPTION...]
    PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$PWD/packages CMAKE=$PWD/absent CXX=$PWD/absent \
        meson setup "${@:2}" "$1" "${project-$SOURCE}" >"$1.log" 2>&1 || {
        cat "$1.log"
        return 1
    }
}

unoptimised_commands() { # FOLDER
    local commands
    commands=$(grep '"command".*libweft\.so' "$1/compile_commands.json") || return
    matches -vE -- ' -O[23] ' <<<"$commands"
    matches -v -- ' -DNDEBUG ' <<<"$commands"
}

examples_demanded() {
    ! bare_setup demanded -Dexamples=enabled && grep -i 'ERROR.*openblas' demanded.log
}

# ways.sh also builds it.
subproject_setup() {
    "$SOURCE/tests/docs/extract.sh" manual >/dev/null && mkdir -p outer/subprojects &&
        cp manual/installing/meson.build outer && touch outer/prog.c && ln -s "$SOURCE" outer/subprojects/weft &&
        project=outer bare_setup inner -Dweft:{mpi,weftcc}=disabled && ! grep -E 'weft/(examples|tests)/' inner/build.ninja
}

check "setup succeeds without the optional dependencies" bare_setup plain || exit
check "the library is optimised, without assertions" silent unoptimised_commands plain
for part in tests 'Cholesky example' benchmark weftcc; do
    check "a message says what is left out: $part" prints "^Message: .*$part" cat plain.log
done
check "examples that need nothing more stay in" grep -q examples/saxpy plain/build.ninja
check "asking for the examples makes their dependencies an error" examples_demanded
check "as a subproject it leaves out the examples and tests" subproject_setup &&
    check "and is optimised, without assertions" silent unoptimised_commands inner
