#!/bin/sh
# Checks the mistakes that weft.h refuses at compile time, each by its message.
# Usage: refusals.sh COMPILER [FLAGS...] refusals.c
set -u

"$@" -fsyntax-only -Wall -Wextra -Werror || exit 1

status=0
while IFS='|' read -r mistake message; do
    if log=$("$@" -fsyntax-only "-DMISTAKE=$mistake" 2>&1); then
        echo "$mistake compiled"
        status=1
    elif ! printf '%s\n' "$log" | grep "error" | grep -qF "$message"; then
        printf '%s was refused without "%s":\n%s\n' "$mistake" "$message" "$log"
        status=1
    fi
done <<'MISTAKES'
weft_in(untyped, 1)|cannot take a void pointer
weft_in(untyped_read_only, 1)|cannot take a void pointer
weft_inout2d(untyped, 1, 1, 1)|cannot take a void pointer
weft_out(read_only, 1)|cannot write through a const pointer
weft_inout(read_only, 1)|cannot write through a const pointer
weft_commute(read_only, 1)|cannot write through a const pointer
weft_reduce(read_only, 1, &weft_sum_f32)|cannot write through a const pointer
weft_out2d(read_only, 1, 1, 1)|cannot write through a const pointer
weft_inout3d(read_only, 1, 1, 1, 1, 1)|cannot write through a const pointer
weft_value(array)|an array is not a value
weft_value(wrapped.both)|an array is not a value
weft_value("text")|an array is not a value
MISTAKES
exit $status
