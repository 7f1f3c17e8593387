#!/usr/bin/env bash
# Saves at exit, two jobs in one folder, and a checkpoint of the first version.
# usage: saver.sh ARRAYS-SAVER [MPIEXEC]
# shellcheck source-path=SCRIPTDIR
saver=$(realpath "$1") mpiexec=${2-} here=$(dirname "$(realpath "$0")")
source "$(dirname "$0")/../project/check.sh"
export OMPI_MCA_odls_base_sigkill_timeout=0

holds() { # FOLDER VALUE
    prints "^$2 $2 $2\$" "$saver" "$1"
}

is_saved_at_exit() { # FOLDER STATUS [LAUNCHER...]
    "${@:3}" "$saver" "$1" 5 "$2"
    holds "$1" 5
}

check "a checkpoint that two ranks wrote in version 1 is restored" holds "$here/version-1" 42
for workers in 1 2; do
    WEFT_WORKERS=$workers check "a last save reaches the disk, with $workers workers" is_saved_at_exit "last-$workers" 0
done

# Opening the pipe returns once the job has opened it, which it does after its save.
mkfifo cue
"$saver" held 1 stay cue &
exec 3>cue
check "a second job cannot save while the first runs" fails "another job that is still running" "$saver" held 2 0 /dev/null
check "but may read" holds held 1
exec 3>&-
wait $!
check "the first is not disturbed" test $? = 0
check "a later job may save" is_saved_at_exit held 0

[[ $mpiexec ]] || exit
for status in 0 3; do
    check "a last save of two ranks reaches the disk, with status $status" \
        is_saved_at_exit "ranks-$status" $status "$mpiexec" -n 2
done

files_reach() { # COUNT
    until (($(find both -name rank-1 -size +0 2>/dev/null | wc -l) >= $1)); do sleep 0.01; done
}

# Rank 1 of both jobs has written before rank 0 of either begins.
mkfifo first second
"$mpiexec" -n 2 "$saver" both 111 0 first >first.log 2>&1 &
first=$!
files_reach 1
"$mpiexec" -n 2 "$saver" both 222 0 second >second.log 2>&1 &
files_reach 2
: >first
wait $first
check "a job commits only its own ranks' files" holds both 111
: >second
wait $!
check "a job whose files were cleared away says so" grep "cannot save a checkpoint" second.log
check "and commits nothing" holds both 111
