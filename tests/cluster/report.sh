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

# How much work hides depends on the times, so tests/replay/network.c checks that in virtual time.
check "a job runs with a trace" env WEFT_TRACE=job "$mpiexec" -n 2 './<b>' || exit
check "the report says how much was hidden" prints '\. [0-9]+% of the communication was hidden' "$weft" report job
check "messages are matched across communicators, on one clock" \
    prints '^2 ranks exchanged 2 messages in [0-9.]+ m?s,' "$weft" report job
check "a clock that is ahead is noted" prints '^Note: .* clocks differ' "$weft" report job
check "it does not take them for skipped" silent matches 'did not run' <("$weft" report job.rank0)
check "the page is written" silent "$weft" report job -o page.html
check "it draws each message" prints '^2$' grep -c '^<line .*<title>1 to 0' page.html
check "the program's name stays text" prints '<h1>&lt;b&gt;</h1>' cat page.html
rm job.rank1
check "a missing rank is named" fails_with 'cannot read "job.rank1"' "$weft" report job
