#!/usr/bin/env bash
# Prints what a command prints, as the elements of a C array.
set -euo pipefail
"$@" | od -An -v -tu1 | sed -E 's/[0-9]+/&,/g'
