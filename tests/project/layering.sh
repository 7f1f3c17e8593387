#!/usr/bin/env bash
# Dependences point one way. Policies and back ends see only what a plug-in would, and the runtime knows
# them only through the tables of runtime/builtins.h.
# usage: layering.sh ARCHIVE-OF-THE-LIBRARY'S-OBJECTS
# shellcheck source-path=SCRIPTDIR
archive=$(realpath "$1")
source "$(dirname "$0")/check.sh"
cd "$SOURCE" || exit

# Prints "FILE includes HEADER" for each of the project's headers that a file under these paths includes.
includes_list() {
    local file name folder
    grep -rHE --include='*.[ch]' '^\s*#\s*include' "$@" | sed -E 's/:[^<"]*[<"]([^>"]*).*/ \1/' |
        while read -r file name; do
            for folder in "${file%/*}" include .; do
                [[ -f $folder/$name ]] || continue
                echo "$file includes $(realpath --relative-to=. "$folder/$name")"
                break
            done
        done
}

includes_outside() { # PATH ALLOWED-PATTERN
    includes_list "$1" | matches -vE " includes (include/|$2)"
}

# Meson names an object after its source's path, with underscores for slashes.
symbols_list() { # FOLDER-PATTERN NM-OPTION
    nm --print-file-name --extern-only "$2" "$archive" | grep -E "[:/]($1)_[^:/]*\.o:" | awk '{ print $NF }' |
        sort -u
}

symbols_crossing() { # USER-FOLDERS OWNER-FOLDERS
    local used owned
    used=$(symbols_list "$1" --undefined-only) && owned=$(symbols_list "$2" --defined-only) &&
        comm -12 <(echo "$used") <(echo "$owned")
}

object_prefix() { # FOLDER
    tr / _ <<<"${1%/}"
}

has_no_circle() { # FOLDER-PATTERN
    nm --print-file-name --extern-only "$archive" | grep -E "[:/]$1_[^:/]*\.o:" | awk '
        { match($1, /[^:\/]*\.o:/); file = substr($1, RSTART, RLENGTH - 1) }
        $(NF - 1) == "U" { uses[file, $NF] = 1; next }
        { owner[$NF] = file }
        END { for (use in uses) { split(use, part, SUBSEP); if (part[2] in owner) print part[1], owner[part[2]] } }' |
        tsort
}

symbols_undeclared() { # USER-FOLDERS OWNER-FOLDERS HEADERS
    local symbol symbols
    symbols=$(symbols_crossing "$1" "$2") || return
    for symbol in $symbols; do grep -rqw "$symbol" "$3" || echo "$symbol"; done
}

# Other settings may have the value "auto" too.
policies_named() {
    local names
    names=$(grep -rhoP '\.(name|alias) = \K"[^"]+"|\bweft_policy \K\w+(?= = )' scheduler) &&
        matches -rnwF "$names" runtime | matches -vF 'IS_ONE_OF(text, "auto")'
}

check "public headers include only each other" silent includes_outside include include/
for folder in scheduler/ devices/ devices/*/ runtime/ runtime/{arrays,cluster}/; do
    check "$folder includes only public headers and its own" silent includes_outside "$folder" "$folder"
done
check "scheduler/ and devices/ call only the runtime's public functions" \
    silent symbols_undeclared 'scheduler|devices' runtime include
check "runtime/ reaches policies and back ends only through builtins.h" \
    silent symbols_undeclared runtime 'scheduler|devices' runtime/builtins.h
check "runtime/ names no OpenCL symbol" \
    silent matches -rnE '\b(cl[A-Z]|cl_|CL_|CL/|weft_cl_)|weft/opencl\.h' runtime
check "runtime/arrays/ calls only the rest's public functions" \
    silent symbols_undeclared runtime_arrays "$(printf 'runtime_%s|' base shape graph model trace workers memory exec wait offload deferred)runtime_api" include
check "only runtime/cluster/ names MPI" \
    silent matches -rnE --exclude-dir=cluster '\bP?MPI_[A-Z][a-z]|mpi\.h' runtime scheduler devices
check "runtime/ names no policy" silent policies_named

# The manual's table gives the order of the runtime's folders.
earlier=runtime/builtins.h below=
while read -r folder; do
    earlier+="|$folder"
    check "$folder includes only the folders before it" silent includes_outside "$folder" "$earlier"
    [[ $folder != runtime/cluster/ && $folder != runtime/openmp/ ]] || continue # libraries of their own
    [[ ! $below ]] || check "and they do not call it" silent symbols_crossing "${below#|}" "$(object_prefix "$folder")"
    below+="|$(object_prefix "$folder")"
done < <(grep -oP '^\| .\Kruntime/\w+/' docs/architecture.md)

for folder in runtime/{exec,wait,offload,deferred}/; do
    check "the files of $folder call each other in no circle" has_no_circle "$(object_prefix "$folder")"
done
