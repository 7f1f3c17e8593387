#!/usr/bin/env bash
# Real runs through weft report and weft export, and the exports through the programs that they are for.
# usage: commands.sh WEFT FAULTS
# shellcheck source-path=SCRIPTDIR
weft=$(realpath "$1") faults=$(realpath "$2")
source "$(dirname "$0")/../project/check.sh"
export WEFT_WORKERS=2

counts() { # NUMBER COMMAND...: it prints that many lines.
    local lines
    lines=$("${@:2}") && echo "wanted $1 lines: $lines" && [[ $(wc -l <<<"$lines") == "$1" ]]
}

records() { # FAULT
    silent env WEFT_TRACE="$1.trace" "$faults" "$1"
}

# In virtual time, since a real run that the machine holds up has a true finding of its own.
comes_first() { # FAULT PATTERN
    silent env WEFT_TRACE=simulated.trace "$faults" simulated "$1" &&
        prints "^1\. $2" "$weft" report simulated.trace
}

for fault in names chain tiny ping-pong imbalance; do check "$fault runs with a trace" records $fault; done
check "a chain comes first" comes_first chain 'Serial chain: .* through append'
check "tiny tasks come first" comes_first tiny 'Tiny tasks: Tasks of increment'
check "ping-pong comes first" comes_first ping-pong 'Data ping-pong: .* 200 times'
check "imbalance comes first" comes_first imbalance 'Imbalance: .* of block'

for trace in names ping-pong chain; do
    for format in perfetto paje dot csv; do
        check "$trace exports to $format" silent "$weft" export "$trace.trace" --to $format -o "$trace.$format"
    done
done

json_names() {
    jq -r '.traceEvents[] | select(.cat == "task") | .name' names.perfetto
}
cat >names.expected <<'END'
say "hi"
say 'hi'
</script><img src=x onerror="document.title='run'">
=1+1
a,b;c\
\N &amp; #%s
two lines � µ

@DATA@ <!--
END
check "names survive JSON" diff names.expected <(json_names)
check "each flow has both ends" prints '^\[8,8\]$' \
    jq -c '.traceEvents | [map(select(.ph == "s")), map(select(.ph == "f"))] | map(length)' names.perfetto
check "JSON has the transfers" counts 200 jq '.traceEvents[] | select(.cat == "transfer") | .args.bytes' ping-pong.perfetto

dot_names() {
    dot -Tjson names.dot | jq -r '.objects[] | [._ldraw_[] | .text // empty] | .[:-1] | join("")'
}
check "names survive dot" diff names.expected <(dot_names)
check "dot finds the chain's edges" prints '^119$' jq '.edges | length' <(dot -Tjson chain.dot)

paje_states() { # FILE PATTERN
    pj_dump "$1" | grep -E "^State, $2"
}
check "pj_dump finds each task" counts 68 paje_states chain.paje '.*, (append|prepare)$'
check "pj_dump finds each upload" counts 100 paje_states ping-pong.paje 'to device 0, .*, transfer$'
for name in "say 'hi'" "say 'hi' \(1\)" '=1\+1' "a,b;c\\\\" '\\N &amp; #%s'; do
    check "Paje keeps $name" counts 1 paje_states names.paje ".*, $name\$"
done

check "CSV has a row for each task" counts 69 cat chain.csv
for cell in '"say ""hi"""' "\"'=1+1\"" "\"a,b;c\\\"" "\"'@DATA@ <!--\""; do
    check "CSV has the cell $cell" grep -F ",,$cell," names.csv
done

check "phases can be left out" prints '^16 tasks in' "$weft" report imbalance.trace --from 4
check "...or all but the last" counts 9 "$weft" export imbalance.trace --to csv --from last
check "...but no more" fails 'the last phase of "imbalance.trace" is 5' "$weft" report imbalance.trace --from 6

head -c 1000000 tiny.trace >cut.trace
check "a cut trace is reported" prints 'only part of the run: the trace is cut short' "$weft" report cut.trace
check "the extension names the format" prints '^task,' sh -c "'$weft' export chain.trace -o rows.CSV && cat rows.CSV"
check "help has an example" prints 'WEFT_TRACE=' "$weft" export --help
check "a missing trace" fails '"absent": No such file' "$weft" report absent
check "another kind of file" fails 'not a Weft trace' "$weft" report chain.csv -o chain.dot
check "...leaves the output alone" grep -q digraph chain.dot
check "no trace" fails 'takes one trace, but got 0' "$weft" report
check "an unknown format" fails 'must be perfetto, paje, dot or csv' "$weft" export chain.trace --to svg
check "a full disk" fails 'cannot write "/dev/full": No space' "$weft" report chain.trace -o /dev/full
check "a trace as the output" fails 'is a trace, and is not overwritten' "$weft" report chain.trace -o chain.trace
