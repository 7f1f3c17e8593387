#!/usr/bin/env bash
# weft run, and what the other commands make of the traces of OpenMP programs.
# usage: run.sh WEFT FAULTS LIBWEFT-OMP HAVE-LIBDW
# shellcheck source-path=SCRIPTDIR disable=SC2016 # other shells expand the quoted commands
weft=$(realpath "$1") faults=$(realpath "$2") library=$(realpath "$3") have_libdw=$4
source "$(dirname "$0")/../project/check.sh"
command -v gcc >/dev/null || exit 77
unset LD_PRELOAD
mkdir tmp bin && cp "$SOURCE/tests/trace/openmp/constructs.c" . && gcc -O2 -g -fopenmp constructs.c -o program || exit
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive WEFT_WORKERS=2 TMPDIR=$PWD/tmp WEFT_CACHE=$PWD/cache
ulimit -c 0

is_served() { # COMMAND...
    WEFT_STATS=1 prints '^  task /.*\+0x' "$@"
}

says_once() { # PATTERN COMMAND...: it succeeds, and that line is all that it prints.
    local output
    output=$("${@:2}" 2>&1) && echo "got: $output" && [[ $output != *$'\n'* ]] && grep -qE -- "$1" <<<"$output"
}

ends_with() { # STATUS COMMAND...
    "${@:2}"
    (($? == $1))
}

# A shell would give 128 and the signal's number for an exit status too.
dies_of() { # SIGNAL COMMAND...
    fails "terminated by signal $(kill -l "$1")\$" env LC_ALL=C xargs -a /dev/null "${@:2}"
}

# ---- What passes through ----

passes_arguments() { # OPTION...
    [[ $("$weft" run "$@" printf '[%s]' --report '' 'a b' -h $'\xff') == $'[--report][][a b][-h][\xff]' ]]
}

passes_streams() { # OPTION...
    echo in | "$weft" run "$@" sh -c './program loop; cat; echo err >&2; echo three >&3' >out 2>err 3>three &&
        [[ $(cat out err three) == $'in\nerr\nthree' ]]
}

passes_dispositions() { # OPTION...
    local show=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
    trap '' HUP CHLD
    [[ $("${show[@]}") == "$("$weft" run "$@" "${show[@]}")" ]]
}

passes_signals() { # OPTION...
    rm -f ready never && mkfifo ready never || return
    "$weft" run "$@" bash -c 'trap "exit 9" USR1; echo >ready; while :; do read -rt 0.05 <>never; done' &
    read -r <ready && kill -USR1 $! && ends_with 9 wait $!
}

# The pipe ends only when the program does.
passes_kill() { # OPTION...
    rm -f ready && mkfifo ready || return
    "$weft" run "$@" sh -c 'echo; exec sleep 1000' >ready &
    { read -r && kill -KILL $! && cat; } <ready
    rm -rf tmp/*
}

for option in -- --report=passed.html; do
    for what in arguments streams dispositions signals kill; do check "$what, with $option" "passes_$what" $option; done
    check "an exit status, with $option" ends_with 7 "$weft" run $option ./program tasks fail
    check "a fatal signal, with $option" dies_of ABRT "$weft" run $option ./program crash
    check "a missing program, with $option" ends_with 127 "$weft" run $option ./absent
    check "a file that is no program, with $option" ends_with 126 "$weft" run $option ./constructs.c
done
check "the program takes the command's place" sh -c 'exec "$0" run sh -c "test \$\$ = $$"' "$weft"

# ---- What is served ----

cp program bin/on-path
printf '#!/bin/sh\ncd /\nenv "$OLDPWD/program" "$@"\n' >script
printf '#include <unistd.h>\nint main(int argc, char **argv) { return execv(argv[1], argv + 1); }\n' |
    gcc -static -x c - -o bin/static-launcher
chmod +x script
check "tasks run on Weft" is_served "$weft" run ./program tasks
check "...with nothing said" silent "$weft" run ./program tasks loop barriers cancel teams
PATH=/absent::$PWD/bin:$PATH check "a program on PATH" is_served "$weft" run on-path tasks
check "a script" is_served "$weft" run ./script tasks
check "a static launcher" is_served "$weft" run bin/static-launcher ./program tasks
check "the loader as a launcher" silent "$weft" run "$(readelf -l program | grep -oP 'interpreter: \K[^]]+')" ./program tasks
LD_PRELOAD=libm.so.6 check "LD_PRELOAD is added to, once" \
    prints '^/[^:]*libweft-omp[^:]*:libm.so.6$|^libweft-omp[^:]*:libm.so.6$' "$weft" run "$weft" run printenv LD_PRELOAD
LD_PRELOAD=libgomp.so.1 check "...in front of libgomp" is_served "$weft" run ./program tasks
gcc -fopenmp constructs.c "$library" -Wl,-rpath,"${library%/*}" -o linked
check "a program that links the library" is_served ./linked tasks
if gcc -fopenmp -fsanitize=address constructs.c -o sanitized && ./sanitized; then
    check "a program with AddressSanitizer" is_served "$weft" run ./sanitized tasks
fi

for folder in 'a blank' 'a:colon'; do
    mkdir -p "$folder/tools/weft" && cp "$weft" "$folder/tools/weft" && cp "$library" "$folder"
done
LD_LIBRARY_PATH='' check "Weft in a path with a blank" is_served 'a blank/tools/weft/weft' run ./script tasks
check "...or with a colon" fails 'path with no colon' a:colon/tools/weft/weft run ./program

# ---- What is not ----

gcc -fopenmp -static -s constructs.c -o bin/static 2>/dev/null
gcc -fopenmp -c constructs.c && gcc -s constructs.o "$(gcc -print-file-name=libgomp.a)" -pthread -ldl -o own-libgomp
PATH=$PWD/bin:$PATH check "static linking" says_once '"static" is linked statically, so it runs as it is' "$weft" run static tasks
check "a static libgomp" says_once 'has libgomp linked statically' "$weft" run ./own-libgomp tasks
check "...keeps its status" ends_with 7 "$weft" run ./own-libgomp tasks fail
if clang -fopenmp=libomp constructs.c -o llvm 2>/dev/null; then
    check "another OpenMP library" says_once "LLVM's or Intel's" "$weft" run ./llvm tasks
fi
head -c 200 program >cut-short && chmod +x cut-short
check "a damaged program is left to the system" fails . "$weft" run ./cut-short
for setting in WEFT_CHECK=1 WEFT_DEVICES=all; do
    for work in tasks loop; do
        check "$setting, with $work" says_once "${setting%=*} has no effect.*dependences are addresses" \
            env $setting "$weft" run ./program $work $work
    done
done

check "no program" fails 'run needs a program' "$weft" run
check "no report's name" fails 'needs the name of a file' "$weft" run --report
check "an unknown option" fails 'no option "--devices"' "$weft" run --devices ./program
check "a program that lacks ./" fails 'put \./ before' "$weft" run program
check "a report in place of the program" fails 'is a program, and is not overwritten' "$weft" run --report program true
check "a report that cannot be written" fails 'cannot write "absent/r.html"' "$weft" run --report absent/r.html touch ran
check "...is found before the run" test ! -e ran
check "a full disk" fails 'No space' "$weft" run --report /dev/full ./program loop

# ---- Reports ----

reports() { # PATTERN COMMAND...
    rm -f report.txt
    "$weft" run --report report.txt "${@:2}"
    prints "$1" cat report.txt
}

check "a page" silent "$weft" run --report report.html ./program loop tasks
check "...has the regions" prints '"name":"parallel region' cat report.html
check "text on standard output" prints '^10 tasks and 2 barriers' "$weft" run --report - ./program loop tasks
check "each barrier is counted" reports '^300 tasks and 5 barriers' ./program barriers
OMP_NUM_THREADS=1 check "...on one thread" reports '^300 tasks and 5 barriers .* on 1 worker' ./program barriers
OMP_NUM_THREADS=16 check "...and on many" reports '^300 tasks and 5 barriers .* on 16 workers' ./program barriers
OMP_CANCELLATION=true check "a cancelled region" reports '^10 tasks and 3 barriers' ./program cancel tasks
OMP_MAX_ACTIVE_LEVELS=2 check "teams that grow and nest" reports '^0 tasks and 3 barriers .* on 3 workers' ./program teams
check "Weft's own program" reports '^68 tasks in' "$faults" chain
check "a program that fails" reports '^10 tasks' ./program tasks fail
check "a program that crashes" reports 'At the end of the trace, worker 0 was running' ./program crash
check "a script that changes its folder" reports '^10 tasks' ./script tasks
check "several programs" reports 'left 3 traces, .* most work: trace-faults' \
    sh -c './program; ./program loop && "$0" chain && ./program crash' "$faults"
check "a program with nothing to trace" says_once 'there is no report' "$weft" run --report none.html ./program
check "...leaves no file" test ! -e none.html
"$weft" run --report - sh -c './program loop; while echo; do :; done' 2>/dev/null | true
check "no trace is left behind, even after a closed pipe" silent ls tmp
PMI_RANK=1 PMI_SIZE=2 check "each rank has its own report" sh -c '"$0" run --report job.txt ./program loop && test -s job.rank1.txt' "$weft"
WEFT_TRACE=kept.trace check "WEFT_TRACE keeps the trace" reports '^300 tasks' ./script barriers
WEFT_TRACE=kept.trace check "...and an old one is not reported" says_once 'there is no report' "$weft" run --report none.html true
check "it can be replayed" prints '^auto ' "$weft" replay kept.trace -o replayed.trace
check "...and stays an OpenMP program" prints '^300 tasks and 5 barriers' "$weft" report replayed.trace
check "...whose teams cannot grow" prints 'regions keep the threads' "$weft" replay kept.trace --cores 8
check "its waits have OpenMP's names" prints '"name":"until the barrier"' "$weft" export kept.trace --to perfetto
mkdir folder
WEFT_TRACE=folder/ "$weft" run sh -c './program teams && ./program tasks'
check "a folder gets one trace for each process" prints '^1.trace 2.trace$' sh -c 'cd folder && echo *'

# Whatever holds the machine up can only add to these times.
serial_time_counts() { # WORD...
    reports 'Serial code' ./program "$@" && prints 'That code takes ([1-9][0-9]{2} ms|[0-9.]+ s)' cat report.txt
}
check "code before the first region counts" serial_time_counts sleep loop
check "so does code after the last" serial_time_counts loop sleep
check "...even if it ends in a crash" reports 'That code takes ([2-9][0-9]{2} ms|[0-9.]+ s)' ./program loop sleep sleep abort
check "...whose signal is named" prints 'died of signal 6 ' cat report.txt

omits() { # PATTERN: the last report does.
    cat report.txt && ! grep -qE -- "$1" report.txt
}
check "_exit cuts a trace short" reports 'may lack the last 0.1 s' ./program tree _exit
check "...so how its tasks ended is not known" omits 'was running|did not run'
check "...and each worker is named once at most" test "$(grep -c 'last shows' report.txt)" -le 2
check "exec leaves two traces" reports 'left 2 traces' ./program tree exec ./program tasks
check "...which are not halves of one program" omits 'are in another'
check "...even if the second is Weft's own" reports 'left 2 traces' ./program tree exec "$faults" chain
check "...and has no regions" omits 'are in another'
check "a trace with nothing in it yet" prints 'no report, since .* ended before its trace was first written' \
    "$weft" run --report report.txt sh -c 'head -c 48 kept.trace >"$WEFT_TRACE/1.trace"'
check "an old report is said to be old" prints '"report.txt" is left as it was' "$weft" run --report report.txt true

for clause in if final; do
    WEFT_TRACE=$clause.trace check "tasks under $clause" reports "wait for 10 tasks .* $clause clause" ./program $clause
done
check "...stay serial in a replay" prints 'critical path takes ([2-9][0-9]{2} ms|[0-9.]+ s)' \
    sh -c '"$0" replay final.trace -o replayed.trace && "$0" report replayed.trace' "$weft"

# ---- Names ----

$have_libdw || exit 0

names() { # TEXT PROGRAM [WORD...]: it is a kernel's whole name.
    WEFT_TRACE=names.trace "$weft" run "${@:2}" && "$weft" export names.trace --to csv >names.csv &&
        cut -d , -f 3-5 names.csv | sort -u && grep -qF ",\"$1\"," names.csv
}

line_of() { # COMMENT
    grep -n "/\* $1 \*/" constructs.c | cut -d : -f 1
}

task_name="count_up (constructs.c:$(line_of count_up))"
check "a region" names "parallel region in fill (constructs.c:$(line_of fill))" ./program loop
check "a task" names "$task_name" ./program tasks
check "...has its file and line in an export" grep -F "\"$task_name\",\"constructs.c\",$(line_of count_up)," <(sed "s|$PWD/||" names.csv)
check "code after a barrier" prints 'parallel region in sweep \(after the barrier near constructs.c:[0-9]+\)' "$weft" export kept.trace --to dot
cat >inlined.c <<'END'
static volatile int cell, count = 100;
static inline void spin(void) { for (int i = 0; i < count; i++) cell++; }
int main(void)
{
#pragma omp parallel
    {
#pragma omp for
        for (int i = 0; i < count; i++) spin();
#pragma omp single
        spin();
        spin();
    }
}
END
gcc -O3 -g -fopenmp inlined.c -o inlined && WEFT_TRACE=names.trace "$weft" run ./inlined
"$weft" export names.trace --to csv | grep -o 'near inlined.c:[0-9]*' | sort -u >barriers
check "barriers after inlined code are told apart" test "$(grep -cv ':2$' barriers)" = 2
gcc -g -no-pie -fopenmp constructs.c -o fixed
check "a program at a fixed address" names "$task_name" ./fixed tasks
gcc -g -fopenmp -shared -fPIC -Dmain=start constructs.c -o libwork.so &&
    gcc -x c - -x none ./libwork.so -o user <<<'int start(int, char **); int main(int n, char **w) { return start(n, w); }'
check "a shared library" names "$task_name" ./user tasks
objcopy --only-keep-debug program program.debug && objcopy --strip-all --add-gnu-debuglink=program.debug program split
check "debug information in a file of its own" names "$task_name" ./split tasks
odd=$'odd %41+0x1\n\xff' && cp program "$odd"
check "a path with any bytes" names "$task_name" "./$odd" tasks

offset=$(nm program | sed -n 's/^0*\(.*\) t count_up._omp_fn.1$/\1/p')
objcopy --strip-debug program plain && objcopy --strip-all program stripped && cp program fleeting
check "only a symbol table" names "count_up (plain+0x$offset)" ./plain tasks
check "not even that" names "stripped+0x$offset" ./stripped tasks
check "...and the report says what to do" prints 'no source lines for stripped\. .* built with -g' "$weft" report names.trace
WEFT_TRACE=names.trace "$weft" run ./fleeting tasks && touch -d tomorrow fleeting
check "a binary that has changed" prints 'newer than the trace' "$weft" report names.trace
rm fleeting
check "one that is gone" prints "\"fleeting\\+0x$offset\"" "$weft" export names.trace --to csv
check "...gets a warning" prints 'cannot read ".*fleeting".*No such file' "$weft" report names.trace

cat >solver.cpp <<'END'
namespace grid {
template <class T> struct Solver {
    T sum = 0;
    void run(T step)
    {
#pragma omp parallel
#pragma omp atomic
        sum += step;
    }
};
}
int main() { grid::Solver<long>().run(1); }
END
cat >long.cpp <<'END'
#include <map>
template <class T> struct Log {
    void operator<<(T &entries)
    {
#pragma omp parallel num_threads(1)
        entries.clear();
    }
};
int main() { std::map<long, long> entries; Log<decltype(entries)>() << entries; }
END
if command -v g++ >/dev/null; then
    g++ -O2 -g -fopenmp solver.cpp -o cpp
    check "C++" names 'parallel region in grid::Solver<long>::run(long) (solver.cpp:6)' ./cpp
    g++ -g -fopenmp long.cpp -o cpp
    check "...with a long name" names 'parallel region in Log<...>::operator<<(std::map<...>&) (long.cpp:5)' ./cpp
fi

cat >solver.f90 <<'END'
module grid
contains
  subroutine relax(a)
    !$omp task shared(a)
    a = 1
    !$omp end task
  end subroutine
end module
subroutine finish(a)
  !$omp task shared(a)
  a = 2
  !$omp end task
end subroutine
program solver
  use grid
  !$omp parallel num_threads(1)
  call relax(a)
  call finish(b)
  !$omp end parallel
end program
END
if command -v gfortran >/dev/null; then
    gfortran -O2 -g -fopenmp solver.f90 -o fortran
    for name in 'grid::relax (solver.f90:4)' 'finish (solver.f90:10)' 'parallel region in MAIN (solver.f90:16)'; do
        check "Fortran: $name" names "$name" ./fortran
    done
else
    echo "not tried: gfortran, which is not installed"
fi
