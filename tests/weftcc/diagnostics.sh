#!/usr/bin/env bash
# Compiles each case of a file, and expects exactly the messages that its comments give, at their lines:
# "// error: TEXT" or "// warning: TEXT", where TEXT is a part of the message. Lines of dashes separate the
# cases, and what comes before the first goes in front of each.
# usage: diagnostics.sh WEFTCC FILE [OPTION...]
# shellcheck source-path=SCRIPTDIR
weftcc=$(realpath "$1") cases=$(realpath "$2") options=("${@:3}")
source "$(dirname "$0")/../project/check.sh"

awk '/^----/ { file = "case" NR ".c"; printf "%s#line %d \"cases\"\n", common, NR + 1 >file; next }
     file { print >file; next }
     { common = common $0 "\n" }' "$cases"

case_matches() { # FILE
    local status=0
    "$weftcc" -fsyntax-only "${options[@]}" "$1" 2>messages || status=$?
    awk -v status=$status '
        NR == FNR && /^#line/ { offset = $2 - FNR - 1 }
        NR == FNR && match($0, /\/\/ (error|warning): /) {
            key = "cases:" FNR + offset ": " substr($0, RSTART + 3, RLENGTH - 4)
            wanted[key] = substr($0, RSTART + RLENGTH)
            fails += key ~ /error/
        }
        NR == FNR { next }
        /^cases:[0-9]+:[0-9]+: / { sub(/:[0-9]+: /, ": ") }
        /^[^ ].*(error|warning): / {
            key = $1 " " $2
            if (key in wanted && index($0, wanted[key])) delete wanted[key]
            else wrong = wrong "unexpected: " $0 "\n"
        }
        END {
            for (key in wanted) wrong = wrong "missing: " key " " wanted[key] "\n"
            if (status != (fails > 0)) wrong = wrong "exit status " status "\n"
            printf "%s", wrong
            exit wrong != ""
        }' "$1" messages
}

for file in case*.c; do check "the case at line ${file//[^0-9]/}" case_matches "$file"; done
