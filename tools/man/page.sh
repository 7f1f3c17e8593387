#!/usr/bin/env bash
# Prints a command's man page. All that it says of the command comes from --help, so the two cannot differ.
# usage: page.sh VERSION MANUAL-FOLDER PROGRAM [SUBCOMMAND]
set -euo pipefail
version=$1 manual=$2 program=$3 subcommand=${4-}
name=${program##*/}${subcommand:+-$subcommand}
overview=$("$program" --help)

if [[ $subcommand ]]; then
    title=$(sed -n "s/^  $subcommand   *//p" <<<"$overview")
    related='weft(1)'
else
    title=$(sed -n '3s/\..*//p' <<<"$overview")
    related=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/weft-\1(1)/p' <<<"$overview" | paste -sd ' ')
fi

# help2man takes a line that starts with a prompt for an example, and would run the others together.
help=$("$program" ${subcommand:+"$subcommand"} --help | sed '/^Examples:/,$s/^  /  $ /')
# shellcheck disable=SC2016 # help2man's shell expands it
HELP=$help help2man --no-info --source="Weft $version" --version-string="$version" --help-option='%s "$HELP"' \
    --include=/dev/stdin printf <<END
[NAME]
$name \\- ${title,}
[SEE ALSO]
${related:-weft(1)}
.PP
The manual is in $manual.
END
