#!/usr/bin/env bash
# Runs a program under Oclgrind, and fails on any diagnostic, which Oclgrind itself only prints.
# usage: oclgrind.sh PROGRAM [ARGUMENT...]
set -uo pipefail

folder=$(mktemp -d) || exit
trap 'rm -r "$folder"' EXIT

# Each forked test opens the log anew, which would empty a file but not a pipe.
{ oclgrind --check-api --data-races --log /dev/fd/3 "$@" 3>&1 >&4 2>"$folder/errors" | cat >"$folder/log"; } 4>&1
status=$?

# Misuses of the API go to standard error. Tests build broken sources on purpose.
grep -E '^\s+Error: +CL_' "$folder/errors" | grep -v CL_BUILD_PROGRAM_FAILURE >>"$folder/log"
cat "$folder/errors" "$folder/log" >&2
[[ $status == 0 && ! -s $folder/log ]]
