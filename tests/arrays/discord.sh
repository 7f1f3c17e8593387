#!/usr/bin/env bash
# Ranks that make different calls end the job with a message, and ranks that are only late do not.
# usage: discord.sh MPIEXEC ARRAYS-DISCORD [WAY...]
# shellcheck source-path=SCRIPTDIR
mpiexec=$1 discord=$(realpath "$2") ways=("${@:3}")
((${#ways[@]})) || ways=(layout receive send circle collective end late)
source "$(dirname "$0")/../project/check.sh"
export OMPI_MCA_odls_base_sigkill_timeout=0

# A launcher whose job has aborted may itself hang.
job_is_ended() { # WAY
    local output
    rm -f log.*
    ! output=$(timeout -k 5 120 "$mpiexec" -n 3 "$discord" "$1" 2>&1) || return
    cat - log.* <<<"$output"
    [[ $output != *FAILED* ]] &&
        grep -E "different calls on distributed arrays, at or before (.*discord.c:[0-9]+|the program's end) on rank" log.*
}

for way in "${ways[@]}"; do
    if [[ $way == late ]]; then
        check "a rank that is only late is waited for" "$mpiexec" -n 3 "$discord" late
    else
        check "a difference ends the job: $way" job_is_ended "$way"
    fi
done
