#!/bin/sh
# Usage: check.sh CARELESS_RUNNER
# The bounds must be the known ones, and a run that breaks the graph's rules must be refused.
set -eu
careless=$1

# 16 potrf and part of the trsm go to the CPUs. The path is 16 potrf, 15 trsm and 15 syrk, on a device.
"$careless" --scale 0.01 cholesky | grep 'area 5.5, path 1.1;'

refused() {
    if output=$(MISTAKE=$1 "$careless" --tiles 4 --scale 0.001 "$2" 2>&1); then
        echo "the mistake \"$1\" went unnoticed in $2"
        exit 1
    fi
    echo "$output" | grep "$3"
}

for case in cholesky lu qr sparse; do
    refused swap "$case" 'started before a predecessor had ended'
done
refused skip stencil 'ran 0 times'
refused repeat matmul 'ran 2 times'
