/* A mistake is found in memory that a fork leaves behind, and whatever cannot be rehearsed gets a warning. */
#include "planted.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { N = 4096 };
static int x[N];

/* Its values are the count, and how many elements to skip first. */
KERNEL(copy)
{
    const int *from = arg[2];
    int *to = arg[3];
    for (int i = 0; i < weft_arg(arg, 0, int); i++) to[i] = from[i + weft_arg(arg, 1, int)];
}

static int *map_numbers(int flags)
{
    int *numbers = mmap(NULL, 4 * sizeof x, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(numbers, MAP_FAILED);
    for (int i = 0; i < 4 * N; i++) numbers[i] = i + 1;
    return numbers;
}

START_TEST(pages_that_a_fork_leaves_out_are_checked)
{
    int *from = map_numbers(MAP_PRIVATE), *to = from + 2 * (size_t)N;
    if (madvise(from, 4 * sizeof x, _i ? MADV_WIPEONFORK : MADV_DONTFORK) != 0) return;
    capture_begin();
    weft_task(&copy, weft_value(N), weft_value(0), weft_in(from, N), weft_out(to, N));
    assert_ok(weft_wait());
    PLANTED(&copy, weft_value(N + 1), weft_value(0), weft_in(from, N + 1), weft_out(to, N));
    assert_reported(weft_wait(), "writes outside its regions: element 4096 of argument 3");
    PLANTED(&copy, weft_value(N), weft_value(1), weft_in(from, N), weft_out(to, N));
    assert_reported(weft_wait(), "reads outside its regions: element 4096 of argument 2");
    ck_assert_ptr_null(strstr(capture_end(), "warning"));
}

KERNEL(idle)
{
}

static pid_t real_process;

static bool is_rehearsal(void)
{
    return syscall(SYS_getpid) != real_process;
}

enum mischief { CALLS_SYSTEM, CALLS_WEFT, CRASHES, ENDS, SPINS, VARIES, USES_A_GLOBAL };

KERNEL(misbehave)
{
    static int calls;
    enum mischief mischief = weft_arg(arg, 1, int);
    if (mischief == CALLS_SYSTEM) syscall(SYS_getppid);
    if (mischief == CALLS_WEFT) weft_task(&idle);
    if (mischief == CRASHES && is_rehearsal()) __builtin_trap();
    if (mischief == ENDS && is_rehearsal()) syscall(SYS_exit_group, 0);
    while (mischief == SPINS && is_rehearsal()) continue;
    *(mischief == USES_A_GLOBAL ? x : (int *)arg[0]) = mischief == VARIES ? calls++ : 1;
}

static const char *const reasons[] = {
    [CALLS_SYSTEM] = "makes a system call",
    [CALLS_WEFT] = "calls Weft",
    [CRASHES] = "crashed in a rehearsal",
    [ENDS] = "rehearsed it died",
    [SPINS] = "took over 2 s",
    [VARIES] = "vary from run to run",
    [USES_A_GLOBAL] = "depends on its addresses",
};

/* The wait succeeds, and one warning names the planted task. */
static void assert_warned(const char *reason)
{
    int status = weft_wait();
    const char *log = capture_end();
    char start[512];
    snprintf(start, sizeof start,
             "warning: WEFT_CHECK could not check all of kernel \"%s\" submitted at %s:%d: ", planted_kernel,
             planted_file, planted_line);
    assert_ok(status);
    assert_contains(log, start);
    assert_contains(log, reason);
    ck_assert_ptr_null(strstr(strstr(log, start) + 1, "warning"));
}

START_TEST(a_rehearsal_that_comes_to_nothing_gets_one_warning)
{
    real_process = getpid();
    capture_begin();
    for (int i = 0; i < (_i == CALLS_SYSTEM ? 3 : 1); i++)
        PLANTED(&misbehave, weft_out(x, 1), weft_value(_i));
    assert_warned(reasons[_i]);
}

START_TEST(an_overrun_in_shared_memory_gets_a_warning)
{
    int *to = map_numbers(MAP_SHARED);
    capture_begin();
    PLANTED(&copy, weft_value(9), weft_value(0), weft_in(x, 9), weft_out(to, 8));
    assert_warned("shared between processes");
}

START_TEST(a_task_too_wide_gets_a_warning)
{
    enum { PITCH = 1 << 27 };
    int *wide = mmap(NULL, (PITCH + 1) * sizeof *wide, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(wide, MAP_FAILED);
    capture_begin();
    PLANTED(&idle, weft_in2d(wide, 1, 2, PITCH));
    assert_warned("span over 256 MiB");
}

START_TEST(a_task_with_too_many_arguments_gets_a_warning)
{
    weft_item items[70] = {weft_inout(x, 1)};
    for (int i = 1; i < COUNT_OF(items); i++) items[i] = weft_value(i);
    capture_begin();
    assert_ok(weft_submit(&idle, items, COUNT_OF(items)));
    assert_ok(weft_wait());
    assert_contains(capture_end(), "over 64 arguments");
}

Suite *test_suite(void)
{
    Suite *suite =
        suite_of("omissions", (const TTest *const[]){an_overrun_in_shared_memory_gets_a_warning,
                                                     a_task_too_wide_gets_a_warning,
                                                     a_task_with_too_many_arguments_gets_a_warning, NULL});
    TCase *loops = suite_add_case(suite, "loops");
    tcase_add_loop_test(loops, pages_that_a_fork_leaves_out_are_checked, 0, 2);
    tcase_add_loop_test(loops, a_rehearsal_that_comes_to_nothing_gets_one_warning, 0, COUNT_OF(reasons));
    return suite;
}
