#!/usr/bin/env bash
# weft report on the traces of two ranks.
# usage: report.sh MPIEXEC WEFT CLUSTER-TRACED
# shellcheck source-path=SCRIPTDIR
mpiexec=$1 weft=$(realpath "$2") traced=$(realpath "$3")
source "$(dirname "$0")/../project/check.sh"

fails_with() { # PATTERN COMMAND...
    local output
    ! output=$("${@:2}" 2>&1) && grep -E -- "$1" <<<"$output"
}

cp "$traced" '<b>'
export LD_LIBRARY_PATH=${weft%/*}/../..${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# A rank that loses its core for as long as the nap spoils the shares, so the nap grows until none does.
job_shows() { # HOW PATTERN [PATTERN-OF-RANK-0]
    for nap in 200 1000 5000 25000; do
        WEFT_TRACE=$1 "$mpiexec" -n 2 './<b>' "$1" "$nap" || return
        prints "$2" "$weft" report "$1" && prints "${3-.}" "$weft" report "$1.rank0" && return
    done
    return 1
}

check "work hides a message" job_shows busy '\. ([5-9][0-9]|100)% of the communication was hidden' || exit
check "idleness does not, and one rank's report blames its messages" \
    job_shows idle '\. [1-4]?[0-9]% of the communication was hidden' '^1\. Messages' || exit
check "messages are matched across communicators, on one clock" \
    prints '^2 ranks exchanged 2 messages in [0-9.]+ m?s,' "$weft" report busy
check "a clock that is ahead is noted" prints '^Note: .* clocks differ' "$weft" report busy
check "it does not take them for skipped" silent matches 'did not run' <("$weft" report idle.rank0)
check "the page is written" silent "$weft" report busy -o page.html
check "it draws each message" prints '^2$' grep -c '^<line .*<title>1 to 0' page.html
check "the program's name stays text" prints '<h1>&lt;b&gt;</h1>' cat page.html
rm busy.rank1
check "a missing rank is named" fails_with 'cannot read "busy.rank1"' "$weft" report busy
