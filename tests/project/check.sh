# shellcheck shell=bash
# Sourced by each test. It starts in an empty folder outside the checkout, which $SOURCE names.
set -uo pipefail
: "${SOURCE:?must name the checkout}"

scratch=$(mktemp -d) || exit
cd "$scratch" || exit
failures=0
trap 'status=$?; rm -rf "$scratch"; exit $((failures ? 1 : status))' EXIT

# check CLAIM COMMAND...: the test fails at its end unless the command succeeds.
check() {
    local output
    if output=$("${@:2}" 2>&1); then
        echo "ok: $1"
    else
        printf 'FAILED: %s\n%s\n' "$1" "$output"
        failures=$((failures + 1))
        return 1
    fi
}

# silent COMMAND...: it succeeds and prints nothing.
silent() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    printf '%s' "$output"
    [[ $status == 0 && -z $output ]]
}

# prints PATTERN COMMAND...: it succeeds, and a line of its output matches the extended pattern.
prints() {
    local output status=0
    output=$("${@:2}" 2>&1) || status=$?
    printf 'wanted: %s\ngot status %d and: %s' "$1" "$status" "$output"
    [[ $status == 0 ]] && grep -qE -- "$1" <<<"$output"
}

# fails PATTERN COMMAND...: it fails, and a line of its output matches.
fails() {
    local output
    ! output=$("${@:2}" 2>&1) && echo "got: $output" && grep -qE -- "$1" <<<"$output"
}

# grep, for which finding nothing is not an error.
matches() {
    grep "$@" || (($? == 1))
}

# Each C compiler that is installed, with its C++ one: "gcc:g++".
compilers=()
for pair in gcc:g++ clang:clang++; do
    if command -v "${pair%:*}" >/dev/null && command -v "${pair#*:}" >/dev/null; then
        compilers+=("$pair")
    else
        echo "not tried: $pair, which is not installed"
    fi
done
((${#compilers[@]})) || exit 77
