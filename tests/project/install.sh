#!/usr/bin/env bash
# Installs Weft in a new prefix and uses it as a program outside the checkout would.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/check.sh"
prefix=$PWD/prefix
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

weft_install() {
    meson setup --prefix="$prefix" --libdir=lib -D{tests,examples,bench}=disabled -Doptimization=0 build "$SOURCE" &&
        meson install -C build && rm -r build
}

check "Weft installs" weft_install || exit
cp "$SOURCE"/tests/project/programs/* .
read -ra cflags < <(pkg-config --cflags weft)
read -ra shared < <(pkg-config --libs weft)
read -ra static < <(pkg-config --static --libs weft)
# Beside libweft.so, -lweft would pick that.
static=("${static[@]/#-lweft/-l:libweft.a}")

program_runs() { # OUTPUT COMPILER [ARGUMENT...]
    silent "$2" -Wall -Wextra -Werror "${cflags[@]}" "${@:3}" -o program && prints "^$1\$" ./program
}

foreign_symbols() { # NM-ARGUMENT...
    local symbols
    symbols=$(nm --defined-only --extern-only "$@" | awk 'NF == 3 { sub(/@.*/, "", $3); print $3 }') || return
    grep -qx weft_submit <<<"$symbols" && matches -vE '^weft_|^WEFT_[0-9.]+$' <<<"$symbols"
}

# A build without GLib has no such command.
replay_runs() {
    pkg-config --exists 'glib-2.0 >= 2.68' || return 0
    WEFT_TRACE=run.trace program_runs 0 cc saxpy.c "${static[@]}" &&
        prints '64 cores' "$prefix/bin/weft" replay run.trace --machine node
}

cmake_serves() {
    command -v cmake || return 0
    "$SOURCE/tests/docs/extract.sh" manual && cp manual/installing/CMakeLists.txt . && cp saxpy.c prog.c &&
        cmake -B with-cmake -G Ninja && ninja -C with-cmake && prints '^0$' with-cmake/prog
}

driverless_runs() {
    mkdir no-drivers && export OCL_ICD_VENDORS=$PWD/no-drivers OCL_ICD_FILENAMES= &&
        prints 'none found' "$prefix/bin/weft" info && program_runs 0 cc saxpy.c "${static[@]}"
}

openmp_runs() { # COMMAND...
    WEFT_STATS=1 prints '^  task .*constructs' "$@" tasks
}

openmp_links() {
    local flags
    read -ra flags < <(pkg-config --libs weft-omp)
    gcc -fopenmp "$SOURCE/tests/trace/openmp/constructs.c" "${flags[@]}" -o constructs-linked &&
        LD_LIBRARY_PATH=$prefix/lib openmp_runs ./constructs-linked
}

is_documented() { # COMMAND [SUBCOMMAND]
    local page=$prefix/share/man/man1/$1${2:+-$2}.1 help option
    help=$("$prefix/bin/$1" "${@:2}" --help) && prints "^  .*$*" sed '1,/^Examples:/d' <<<"$help" || return
    command -v help2man || return 0
    prints '^\.SH EXAMPLES' cat "$page" || return
    while read -r option; do
        prints "$option" tr -d "\\" <"$page" || return
    done < <(grep -oE -- '--[a-z][-a-z0-9]+' <<<"$help")
}

opencl_headers() {
    cc "${cflags[@]}" -M saxpy.c | matches -E '(CL|OpenCL)/'
}

headers_stand_alone() {
    local header mpi_flags
    read -ra mpi_flags < <(pkg-config --cflags weft-mpi 2>/dev/null)
    for header in "$prefix"/include/weft/*.h; do
        [[ $header == */mpi.h && ${#mpi_flags[@]} == 0 ]] && continue
        cc "${cflags[@]}" "${mpi_flags[@]}" -fsyntax-only -include "$header" -x c /dev/null || return
    done
}

for pair in "${compilers[@]}"; do
    c=${pair%:*} cpp=${pair#*:}
    for level in -O0 -O2; do
        LD_LIBRARY_PATH=$prefix/lib check "a C program, with $c $level" \
            program_runs 0 "$c" "$level" saxpy.c "${shared[@]}"
        LD_LIBRARY_PATH=$prefix/lib check "a C++ program, with $cpp $level" \
            program_runs 'every item works' "$cpp" "$level" -std=c++17 items.cpp "${shared[@]}"
    done
    # With no library path, these start only if they do not need libweft.so.
    check "a C program on libweft.a, with $c" program_runs 0 "$c" saxpy.c "${static[@]}"
    check "a C++ program on libweft.a, with $cpp" \
        program_runs 'every item works' "$cpp" -std=c++17 items.cpp "${static[@]}"
done

check "weft info runs from the prefix" prints WEFT_WORKERS "$prefix/bin/weft" info
check "weft replay finds the installed machines" replay_runs
if command -v gcc >/dev/null; then
    gcc -fopenmp "$SOURCE/tests/trace/openmp/constructs.c" -o constructs
    check "weft run finds the installed library" openmp_runs "$prefix/bin/weft" run ./constructs
    check "linking that library does the same" openmp_links
fi
check "CMake finds it through pkg-config" cmake_serves
check "a program runs with no OpenCL driver" driverless_runs
check "weft has help and a man page" is_documented weft
for name in $("$prefix/bin/weft" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    check "so does weft $name" is_documented weft "$name"
done
if [[ -e $prefix/bin/weftcc ]]; then check "so does weftcc" is_documented weftcc; fi
check "libweft.so exports only weft_*" silent foreign_symbols --dynamic "$prefix/lib/libweft.so"
check "libweft.a exports only weft_*" silent foreign_symbols "$prefix/lib/libweft.a"
check "weft.h needs no OpenCL header" silent opencl_headers
check "the back ends' header is not installed" test ! -e "$prefix/include/weft/device.h"
check "no installed header needs it" headers_stand_alone

mv "$prefix" "moved prefix"
if [[ -e constructs ]]; then check "weft run works once it is moved" openmp_runs "moved prefix/bin/weft" run ./constructs; fi

annotated_runs() {
    "moved prefix/bin/weftcc" -O2 -include weft.h "$SOURCE/examples/annotated/mergesort.c" -o mergesort &&
        WEFT_STATS=1 ./mergesort 1000 10 2>&1 | grep sort_line
}

if [[ -e "moved prefix/bin/weftcc" ]]; then check "weftcc runs from the prefix, even once it is moved" annotated_runs; fi
