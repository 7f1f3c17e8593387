#!/usr/bin/env bash
# Times weftcc against the compiler alone, on a made-up file in which every tenth function is a device task and
# every tenth has a statement task. Prints the best of a few runs.
# usage: compile_time.sh WEFTCC [LINES [COMMAND...]]     example: compile_time.sh weftcc 5000 'gcc -O2'
set -euo pipefail
weftcc=${1:?the first argument is weftcc} lines=${2-5000} commands=("${@:3}")
((${#commands[@]})) || commands=('gcc -O0' 'gcc -O2' 'clang -O0' 'clang -O2')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

{
    printf '#include <%s.h>\n' math stdio stdlib string
    for ((i = 0; i < lines / 20; i++)); do
        task='' loop='' statement='' call=''
        ((i % 10 != 0)) || task='#pragma weft task in(x[0:n]) inout(y[0:n]) device(cpu, opencl)' loop='#pragma weft for'
        ((i % 10 != 5)) || statement='#pragma weft task in(x[0:n]) inout(y[0:n])' call="f$((i - 5))(n, x, y);"
        cat <<END
$task
void f$i(int n, const double *x, double *y)
{
    const double scale = 1.0 / (n + $i);
    $call
$statement
$loop
    for (int i = 0; i < n; i++) {
        double sum = 0, largest = x[i];
        for (int k = 0; k < i % $((i + 2)); k++) {
            sum += x[k] * scale;
            if (x[k] > largest) largest = x[k];
        }
        if (sum < 0)
            y[i] -= sqrt(-sum) + largest;
        else
            y[i] += exp(sum) * largest - $i;
    }
}

END
    done
} >"$scratch/large.c"

milliseconds() { # COMMAND...
    local run start elapsed best=0
    for ((run = 0; run < ${RUNS:-3}; run++)); do
        start=${EPOCHREALTIME/[.,]/}
        "$@" -c "$scratch/large.c" -o "$scratch/large.o" || return
        elapsed=$((${EPOCHREALTIME/[.,]/} - start))
        best=$((run == 0 || elapsed < best ? elapsed : best))
    done
    echo $((best / 1000))
}

for command in "${commands[@]}"; do
    read -ra words <<<"$command"
    alone=$(milliseconds "${words[@]}")
    ours=$(milliseconds "$weftcc" --weft-cc="${words[0]}" "${words[@]:1}")
    printf '%-10s alone %5d ms, with weftcc %5d ms, ratio %d.%02d\n' "$command" "$alone" "$ours" \
        $((ours / alone)) $((ours * 100 / alone % 100))
done
