#!/usr/bin/env bash
# Checks a model in every interleaving. With "bugs", also checks that it fails with each bug that it names.
# usage: verify.sh MODEL [bugs]
# shellcheck source-path=SCRIPTDIR
model=$(realpath "$1")
source "$(dirname "$0")/../project/check.sh"

search() { # MACRO
    spin "-D$1" -a "$model" && cc -w -DSAFETY -DNOCLAIM pan.c -o pan && ./pan -n -m100000 -w20
}

# Spin counts no error in a search that it cuts short.
holds() {
    local report
    report=$(search SOUND) || return
    echo "$report"
    grep -q 'errors: 0' <<<"$report" && ! grep -qE 'too small|not completed' <<<"$report" &&
        grep 'states, stored' <<<"$report" >&3
}

check "${1##*/} holds" holds 3>&1
[[ ${2-} == bugs ]] || exit 0
while read -r bug; do
    check "it fails with $bug" prints 'pan:1: (assertion violated|invalid end state)' search "$bug"
done < <(grep -oE 'BUG_\w+' "$model" | sort -u)
