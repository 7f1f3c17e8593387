#!/usr/bin/env bash
# Plug-ins as a user builds them, and learned costs as a user meets them.
# usage: commands.sh WEFT SAXPY-EXAMPLE
# shellcheck source-path=SCRIPTDIR
weft=$(realpath "$1") saxpy=$(realpath "$2")
source "$(dirname "$0")/../project/check.sh"
export WEFT_CACHE=$PWD/cache WEFT_WORKERS=2

plugin_build() { # NAME SED-SCRIPT
    sed "$2" "$SOURCE/examples/fifo.c" >"$1.c" && cc -shared -fPIC -I"$SOURCE/include" "$1.c" -o "$1.so"
}

run() { # [VARIABLE=VALUE...]
    env "$@" "$saxpy" n=400000 block=10000
}

plugin_build "my fifo" '' && plugin_build stale 's/= WEFT_POLICY_ABI/= 99/' &&
    plugin_build nameless 's/weft_plugin_policy/other/' && plugin_build partial '/\.pop =/d' || exit
check "the tutorial's policy is under 100 lines" test "$(wc -l <"my fifo.c")" -lt 100
check "a plug-in schedules" prints 'scheduler fifo' run "WEFT_SCHED=my fifo.so" WEFT_STATS=1
check "another ABI is refused" fails 'has ABI 99, and this library has 2' run WEFT_SCHED=./stale.so
check "so is a library without a policy" fails 'does not define weft_plugin_policy' run WEFT_SCHED=./nameless.so
check "and a policy without pop" fails 'lacks one of' run WEFT_SCHED=./partial.so
check "and a missing file" fails 'gone.so: cannot open' run WEFT_SCHED=./gone.so

check "a program with no choice runs" run WEFT_DEVICES=none
check "and learns nothing" prints 'No costs have been learned' "$weft" models
check "a program with a choice runs" run WEFT_DEVICES=all
check "and its costs are shown" prints '^  saxpy on ' "$weft" models
check "and plotted" "$weft" models --plot costs.svg saxpy
check "under their names" grep -q '>saxpy: saxpy<' costs.svg
echo damage >>cache/costs/saxpy
check "damage is named" prints 'saxpy is damaged' "$weft" models
check "and does not stop the program" run WEFT_DEVICES=all
check "which learns again" prints '^  saxpy on ' "$weft" models
check "costs are cleared" prints 'cleared saxpy' "$weft" models --clear
check "for good" fails 'has no costs for "saxpy"' "$weft" models saxpy
check "a cache that cannot be written stops nothing" run WEFT_DEVICES=all WEFT_CACHE=/dev/null/weft
