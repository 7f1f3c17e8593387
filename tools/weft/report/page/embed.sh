#!/bin/sh
# Puts the style and the scripts into the page, and prints its bytes as a C initialiser.
# usage: embed.sh PAGE STYLE SCRIPT...
set -eu
page=$1 style=$2
shift 2
while IFS= read -r line; do
    case $line in
    @STYLE@) cat "$style" ;;
    @SCRIPT@) cat "$@" ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$page" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
