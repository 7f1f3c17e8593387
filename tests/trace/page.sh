#!/usr/bin/env bash
# Opens reports in a headless Chromium, with page.js added to work them as a user would.
# usage: page.sh WEFT FAULTS CHROMIUM [TRACE]
# With a trace, it prints how long that report takes to load and to draw.
# shellcheck source-path=SCRIPTDIR
weft=$(realpath "$1") faults=$(realpath "$2") chromium=$3 given=${4:+$(realpath "$4")}
source "$(dirname "$0")/../project/check.sh"

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --user-data-dir="$PWD/profile" "--window-size=1280,1000")
((EUID)) || flags+=(--no-sandbox)

page_try() { # TRACE CASE
    "$weft" report "$1" -o page.html || return
    printf '<script>\n%s\n</script>\n' "$(<"$SOURCE/tests/trace/page.js")" >>page.html
    "$chromium" "${flags[@]}" --dump-dom "file://$PWD/page.html#$2" 2>&1 | grep -aoE '<title>[^<]*|CONSOLE.*'
}

if [[ $given ]]; then
    page_try "$given" timing
    exit
fi
for fault in names ping-pong "tiny 600000"; do
    read -ra words <<<"$fault"
    WEFT_WORKERS=2 WEFT_TRACE=run.trace "$faults" "${words[@]}"
    check "the page of $fault works" prints '^<title>passed$' page_try run.trace "${words[0]}"
done
