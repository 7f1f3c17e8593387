#!/bin/sh
# Usage: wrong_server.sh DRIVER
# A runner must fail if the library that it should measure was not preloaded.
set -eu
runner=$1-libgomp

if output=$(BENCH_SERVER=libweft-omp "$runner" 1 0 fib 5 2>&1); then
    echo "libgomp passed for Weft"
    exit 1
fi
echo "$output" | grep 'tasks are run by libgomp.*, not by libweft-omp'
