#!/usr/bin/env bash
# weftcc as a stand-in for cc: options, odd files and paths, the debugger, and build systems.
# usage: driver.sh WEFTCC
# shellcheck source-path=SCRIPTDIR
weftcc=$(realpath "$1")
source "$(dirname "$0")/../project/check.sh"
unset CFLAGS CPPFLAGS LDFLAGS WEFTCC_CC

mkdir -p 'my project/my headers' && cd 'my project' || exit
cat >'my headers/scale.h' <<'END'
#pragma weft task inout(x[0:COUNT])
void scale(double *x);
END
cat >scale.c <<'END'
#include "scale.h"
void scale(double *x)
{
    for (int i = 0; i < COUNT; i++)
        x[i] *= 2; /* line 5 */
}
END
cat >main.c <<'END'
#define _GNU_SOURCE
#include "scale.h"
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <immintrin.h>
#define SAME(a, b) ((a) == (b))
int plain(void);
int main(void)
{
    double x[COUNT] = {1, 2}, root;
    scale(x);
#pragma weft task in(x) \
    out(root)
    root = sqrt(x[1]); /* line 15 */
#pragma weft wait
    switch (plain()) {
    case 1:
        root += 0;
        /* fall through */
    default:
        if (SAME(root, 2)) printf("%s %g\n", strchrnul("root", 'r'), root);
    }
}
END
[[ $(uname -m) == x86_64 ]] || sed -i 's/immintrin/stddef/' main.c
echo 'int plain(void); int plain(void) { return 1; }' >plain.c
options=(-I 'my headers' -DCOUNT=2)

builds_and_runs() { # ARGUMENT...
    silent "$weftcc" "$@" -lm -o program && prints '^root 2$' ./program
}

dependencies_match() { # COMPILER FILE ARGUMENT...
    "$1" "${options[@]}" "${@:3}" && mv "$2" expected.d && "$weftcc" "${options[@]}" "${@:3}" && diff expected.d "$2"
}

debugger_stops() {
    prints 'scale.c:5' gdb -nx -batch -ex 'break scale.c:5' -ex run ./program &&
        prints '^[$]1 = 4' gdb -nx -batch -ex 'break main.c:15' -ex run -ex 'print (*x)[1]' ./program
}

for pair in "${compilers[@]}"; do
    export WEFTCC_CC=${pair%:*}
    check "$WEFTCC_CC: several files at once, with strict warnings" builds_and_runs "${options[@]}" -g \
        -std=c99 -pedantic -Wall -Wextra -Wshadow -Wmissing-prototypes -Wconversion -Werror main.c scale.c plain.c \
        -include stdbool.h -L. -rdynamic
    if command -v gdb >/dev/null && gdb -nx -batch -ex run true 2>&1 | grep -q 'exited normally'; then
        check "$WEFTCC_CC: the debugger stops at the user's lines in tasks" debugger_stops
    fi
    check "$WEFTCC_CC: -MD writes what the compiler would" dependencies_match "$WEFTCC_CC" scale.d -MD -c scale.c
    check "$WEFTCC_CC: so does -MMD -MP with -o" \
        dependencies_match "$WEFTCC_CC" 'my headers/a b.d' -MMD -MP -c scale.c -o 'my headers/a b.o'
    sed 's/x\[i\] \*= 2;/{ int idle; x[i] = 0; }/' scale.c >warns.c
    check "$WEFTCC_CC: warnings name the user's line" \
        fails '^warns.c:5:.*idle' "$weftcc" "${options[@]}" -Wall -Werror -c warns.c
done
unset WEFTCC_CC
sed -i '/immintrin/s/.*//' main.c

check "-c alone names the objects" "$weftcc" "${options[@]}" -O2 -flto -c main.c scale.c plain.c
check "objects link, with link-time optimisation" builds_and_runs -O2 -flto main.o scale.o plain.o
check "a task in a shared library" "$weftcc" "${options[@]}" -shared -fPIC scale.c -o libscale.so
check "is called from a program" builds_and_runs "${options[@]}" main.c plain.c -L. -lscale "-Wl,-rpath,$PWD"

{ printf '\xEF\xBB\xBF' && sed 's/$/\r/' main.c; } >'windows "file".txt'
printf '%s\r\n' "-I 'my headers'" -DCOUNT=2 >options.rsp
check "CRLF, a BOM, -x and a response file" builds_and_runs @options.rsp -x c 'windows "file".txt' -x none scale.c plain.c
check "standard input" builds_and_runs "${options[@]}" scale.c plain.c -x c - <main.c

plain_is_untouched() {
    "$weftcc" -O2 -g -c plain.c -o ours.o && cc -O2 -g -c plain.c -o theirs.o && cmp ours.o theirs.o &&
        echo 'int main(void) { return 0; }' | "$weftcc" -x c - -o empty && ! readelf -d empty | grep 'libweft'
}
check "a file without pragmas is compiled as it is, and needs no library" plain_is_untouched

cat >device.c <<'END'
#include <weft.h>
#pragma weft task out(y[0:n]) device(cpu, opencl)
void clear(int n, float *y)
{
#pragma weft for
    for (int i = 0; i < n; i++) y[i] = 0;
}
#pragma weft task implements(clear) opencl("by hand.cl") grid(n)
void clear_by_hand(int n, float *y);
int main(void)
{
#pragma weft task
    weft_fail("out of %s", "luck");
#pragma weft wait
}
END
echo 'kernel void clear_by_hand(int n, global float *y) {}' >'by hand.cl'
check "--weft-show prints the kernel" prints 'y_view1\[i_\] = 0;' "$weftcc" --weft-show device.c
check "and the submission" prints 'weft_submit\(&weft_kernel_main_line12' "$weftcc" --weft-show device.c
sed '/implements/,+1d' device.c >whole.c
check "an output that is wholly written is not sent to the device" prints 'WEFT_OUT' "$weftcc" --weft-show whole.c
sed 's/ out(/ overwrite(/' device.c >promised.c
check "nor is one that is promised to be" prints 'WEFT_OUT' "$weftcc" --weft-show promised.c
check "an OpenCL file is a dependency" "$weftcc" -MMD device.c -o device
check "in the rule" grep -qF 'by\ hand.cl' device.d
check "a failed wait ends the program" fails 'device.c:14: error: .* submitted at device.c:12 failed: out of luck' ./device

cat >nested.c <<'END'
#pragma weft task out(*x)
static void set(int *x) { *x = 6; }
static int x;
static int with_extension(void)
{
    int inner(void) { return 1; }
    set(&x);
    return inner();
}
int main(void)
{
    int one = with_extension();
#pragma weft wait
    return x + one != 7;
}
END
if [[ ${compilers[*]} == *gcc* ]]; then
    check "a call is a submission even in code that only GCC reads" \
        prints 'weft_submit_set\("nested.c", 7' "$weftcc" --weft-cc=gcc --weft-show nested.c
    sed -i 's/    set(&x);/#pragma weft wait/' nested.c
    check "a pragma there is refused" fails '^nested.c:6: error: weftcc cannot read' "$weftcc" --weft-cc=gcc -c nested.c
fi

cat >placed.c <<'END'
int main(void)
{
    int x = 0;
#pragma weft task out(x) device(cpu, opencl) on_device(x + 70) name("50%s \"of\"" " it")
    x = 1;
#pragma weft wait
}
END
check "a task with a name and a device" silent "$weftcc" placed.c -o placed
check "is refused under that name if there is no such device" fails '50%s "of" it.*70' ./placed

cat >watched.c <<'END'
void set(int *x);
int main(void)
{
    int status = -1;
#pragma weft task
    set(&status);
#pragma weft wait
    return status != -1;
}
END
echo 'void set(int *x) { *x = VALUE; }' >set.c
copy_is_set() { "$weftcc" -w -DVALUE="$1" watched.c set.c -o watched && ./watched; }
check "a callee may leave a copy as it was" copy_is_set -1
check "a result that would be lost fails the task" fails "changed its copy of 'status'" copy_is_set 0

cat >teams.c <<'END'
#include <stdio.h>
int main(void)
{
    int start = 5, sum = 1, last = 0, kept = 3, threads[1] = {2}, chunk = 1, spare, got[2];
#pragma weft task inout(start, sum, kept) out(last, got) in(threads)
    {
#pragma omp parallel for num_threads(threads[0]) schedule(static, chunk) firstprivate(start) private(spare) \
    reduction(+: sum) lastprivate(last) shared(got)
        for (int i = 0; i < 2; i++) spare = ++start, got[i] = spare, sum += 10, last = i;
#pragma omp task
        kept++;
#pragma omp taskwait
    }
#pragma weft wait
    printf("%d %d %d %d %d %d\n", start, sum, last, kept, got[0], got[1]);
}
END
teams_agree() { silent "$weftcc" --weft-cc=gcc -Wall -fopenmp teams.c -o teams && prints '^5 21 1 3 6 6$' ./teams; }
if [[ ${compilers[*]} == *gcc* ]]; then check "OpenMP's clauses keep their meaning in a task" teams_agree; fi

cat >doubts.c <<'END'
int first, second;
#pragma weft task
void count(void) { first++, second++; }
END
check "one warning does not hide another" prints "warning: .*'second'.*-Wweft-global" "$weftcc" -c doubts.c
check "-w silences warnings" silent "$weftcc" -w -Werror -c doubts.c
check "and so does their switch" silent "$weftcc" -Werror -Wno-weft-global -c doubts.c
check "but not another's" prints 'warning: ' "$weftcc" -Wno-weft-copy -c doubts.c
check "-Werror makes errors of them" fails "error: .*'second'" "$weftcc" -Werror -c doubts.c
check "or of one kind" fails 'error: .*-Werror=weft-global' "$weftcc" -Werror=weft-global -c doubts.c
check "or of all kinds but one" prints 'warning: ' "$weftcc" -Wno-error=weft-global -Werror -c doubts.c
check "an unknown switch is named" fails 'unknown option -Wno-weft-globe' "$weftcc" -Wno-weft-globe -c doubts.c

printf '%s\n' 'extern "C" {' '#include "scale.h"' '}' 'void twice(double *x) {' 'scale(x);' '}' >caller.cc
sed 's/^scale(x);/&\n#pragma weft wait/' caller.cc >waiter.cc
for pair in "${compilers[@]}"; do
    check "${pair#*:} may see a task's prototype" silent "$weftcc" --weft-cc="${pair#*:}" "${options[@]}" -c caller.cc
    check "but no other pragma" fails '^waiter.cc:6: error: .*C\+\+' "$weftcc" --weft-cc="${pair#*:}" "${options[@]}" -c waiter.cc
done
"$weftcc" -E doubts.c -o doubts.i
check "nor is a pragma in preprocessed text ignored" fails '^doubts.c:2: error: .*preprocessed' "$weftcc" -c doubts.i

cat >cached.c <<'END'
#pragma weft task out(x[0:LENGTH]) device(opencl) opencl("cached.cl") grid(1)
void mark(int *x);
void call(int *x) { mark(x); }
END
cache_is_fresh() { # LENGTH VALUE
    echo "kernel void mark(global int *x) { *x = $2; }" >cached.cl
    # ccache trusts only files that are not new.
    touch -d "$2 minutes ago" cached.c cached.cl
    CCACHE_DIR=$PWD/cache CCACHE_SLOPPINESS=include_file_ctime ccache "$weftcc" -DLENGTH="$1" -c cached.c &&
        "$weftcc" -DLENGTH="$1" -c cached.c -o fresh.o && cmp cached.o fresh.o
}
if command -v ccache >/dev/null; then
    check "ccache compiles" cache_is_fresh 1 1
    check "it sees a change to a macro that only a pragma uses" cache_is_fresh 2 1
    check "and one to an OpenCL file" cache_is_fresh 2 2
fi

check "--help has an example" prints 'make CC=weftcc' "$weftcc" --help
check "an unknown option is named" fails 'unknown option --weft-shwo' "$weftcc" --weft-shwo main.c
check "a missing compiler is named" fails 'absent-cc' "$weftcc" --weft-cc=absent-cc -c plain.c
check "a missing file is named" fails 'absent.c' "$weftcc" -c absent.c
check "weftcc does not run itself" fails 'is weftcc itself' env WEFTCC_CC="'$weftcc'" "$weftcc" -c plain.c

cat >halve.c <<'END'
int main(void)
{
    int x[1] = {6};
#pragma weft task inout(x) device(cpu, opencl)
    x[0] *= 0.5F;
#pragma weft wait
    volatile float tiny = 0x1p-126F;
    tiny /= 2;
    return x[0] != 3 || tiny == 0;
}
END
check "a float that no variable holds is among a kernel's needs" prints 'Needs: floats ' "$weftcc" --weft-show halve.c
keeps_subnormals() { # FLAG...
    silent "$weftcc" "$@" halve.c -o together && WEFT_DEVICES=none ./together &&
        silent "$weftcc" "$@" -c halve.c && silent "$weftcc" "$@" halve.o -o apart && WEFT_DEVICES=none ./apart
}
for pair in "${compilers[@]}"; do
    for flag in -Ofast -ffast-math -funsafe-math-optimizations; do
        check "${pair%:*} $flag does not flush to zero" keeps_subnormals --weft-cc="${pair%:*}" $flag
    done
done

cat >Makefile <<'END'
CPPFLAGS = -I'my headers' -DCOUNT=2 -MMD
LDLIBS = -lm
main: main.o scale.o plain.o
END
cat >meson.build <<'END'
project('p', 'c')
executable('main', 'main.c', 'scale.c', 'plain.c', include_directories: 'my headers', c_args: '-DCOUNT=2',
  dependencies: meson.get_compiler('c').find_library('m'))
END
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(p C)
add_executable(main main.c scale.c plain.c)
target_include_directories(main PRIVATE "my headers")
target_compile_definitions(main PRIVATE COUNT=2)
target_link_libraries(main m)
END
rm -f ./*.o
export PATH=${weftcc%/*}:$PATH CC=weftcc
make_builds() { make && prints '^root 2$' ./main; }
meson_builds() { meson setup with-meson && ninja -C with-meson && prints '^root 2$' with-meson/main; }
cmake_builds() { cmake -B with-cmake -G Ninja && ninja -C with-cmake && prints '^root 2$' with-cmake/main; }
for system in make meson cmake; do
    if command -v $system >/dev/null; then check "CC=weftcc works under $system" ${system}_builds; fi
done
