#!/usr/bin/env bash
# Each public header compiles alone, as C and as C++.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/check.sh"

read -ra mpi_flags < <(pkg-config --cflags mpi-c 2>/dev/null)

header_compiles() { # HEADER COMPILER LANGUAGE STANDARD
    # Twice, to try its include guard.
    printf '#include <%s>\n' "$1" "$1" |
        silent "$2" -x "$3" -std="$4" -Wall -Wextra -Werror -I"$SOURCE/include" "${mpi_flags[@]}" -fsyntax-only -
}

for path in "$SOURCE"/include/*.h "$SOURCE"/include/weft/*.h; do
    header=${path#"$SOURCE/include/"}
    [[ $header == weft/mpi.h && ${#mpi_flags[@]} == 0 ]] && continue
    for pair in "${compilers[@]}"; do
        check "$header compiles with ${pair%:*}" header_compiles "$header" "${pair%:*}" c c11
        check "$header compiles with ${pair#*:}" header_compiles "$header" "${pair#*:}" c++ c++17
    done
done

for pair in "${compilers[@]}"; do
    check "items draw no warning under ASan with ${pair%:*}" silent "${pair%:*}" -O2 -fsanitize=address -Wall -Wextra \
        -I"$SOURCE/include" -S "$SOURCE/examples/cg.c"
done
