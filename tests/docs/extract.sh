#!/usr/bin/env bash
# Writes each block of the manual that has a language to FOLDER/PAGE/NAME, and lists them as
# "PAGE LINE LANGUAGE NAME". NAME is the second word of the fence, or else LINE.LANGUAGE.
# usage: extract.sh FOLDER
set -euo pipefail
source=$(dirname "$(readlink -f "$0")")/../..
mkdir -p "$1" && cd "$1"

for path in "$source"/README.md "$source"/docs/*.md; do
    page=$(basename "$path" .md)
    mkdir -p "$page"
    awk -v page="$page" '
        /^ *```/ && inside { inside = 0; if (file) close(file); file = ""; next }
        /^ *```/ {
            inside = 1
            if (!split(substr($0, index($0, "`") + 3), words)) next
            language = words[2] == "slow" ? "slow" : words[1]
            name = words[2] ~ /\./ ? words[2] : FNR "." language
            file = page "/" name
            print page, FNR, language, name
            if (language == "c") print "#line " FNR + 1 " \"" page ".md\"" >file
            next
        }
        file { print >file }' "$path"
done
