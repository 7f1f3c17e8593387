/* A driver's start leaves the program's state alone, and the driver's threads get usable masks. */
#include "places.h"
#include "threads.h"

#include <dlfcn.h>
#include <fenv.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const char *const calls[] = {"list", "context", "build", "launch"};
static const char *racing_call;
static atomic_int meddlings;

static void on_signal(int number)
{
    (void)number;
}

/* To the runtime, this is as if another thread of the program installed a handler during that call. */
void meddler_has_meddled(const char *call);
void meddler_has_meddled(const char *call)
{
    meddlings++;
    if (racing_call && strcmp(call, racing_call) == 0) signal(SIGINT, on_signal);
}

static void run_on_device(void)
{
    static weft_kernel set = {.name = "set", .opencl = "kernel void set(global int *x) { *x = 1; }"};
    int x = 0;
    assert_ok(weft_task(&set, weft_out(&x, 1), weft_grid(1)));
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 1);
}

enum { PLAIN, MEDDLING, LOADED_BY_THE_PROGRAM, DRIVERS };

START_TEST(handlers_stack_mask_and_rounding_survive)
{
    static struct sigaction before[NSIG], after;
    static char stack[1 << 15];
    stack_t first_stack, last_stack;
    if (_i == MEDDLING) setenv("OPENCL_LAYERS", MEDDLER, 1);
    if (_i == LOADED_BY_THE_PROGRAM) {
        unsigned count;
        ((int (*)(unsigned, void *, unsigned *))dlsym(RTLD_DEFAULT, "clGetPlatformIDs"))(0, NULL, &count);
    }
    signal(SIGUSR1, on_signal);
    signal(SIGUSR2, SIG_IGN);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &first_stack);
    fesetround(FE_UPWARD);
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &before[number]);

    run_on_device();
    if (_i == MEDDLING) ck_assert_int_ge(meddlings, COUNT_OF(calls));
    for (int number = 1; number < NSIG; number++)
        ck_assert_msg(sigaction(number, NULL, &after) != 0 || after.sa_handler == before[number].sa_handler,
                      "the handler of signal %d has changed", number);
    sigaltstack(&first_stack, &last_stack);
    ck_assert_ptr_eq(last_stack.ss_sp, stack);
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    pthread_sigmask(SIG_BLOCK, NULL, &after.sa_mask);
    ck_assert(!sigismember(&after.sa_mask, SIGTERM));
}
END_TEST

START_TEST(a_handler_that_the_program_installs_meanwhile_stays)
{
    setenv("OPENCL_LAYERS", MEDDLER, 1);
    racing_call = calls[_i];
    run_on_device();
    ck_assert(signal(SIGINT, SIG_DFL) == on_signal);
}
END_TEST

START_TEST(a_kernel_may_divide_by_zero)
{
    static weft_kernel divide = {.name = "divide",
                                 .opencl = "kernel void divide(int by, global int *x) { *x = 7 / by; }"};
    int x;
    signal(SIGFPE, _i ? on_signal : SIG_DFL);
    assert_ok(weft_task(&divide, weft_value(0), weft_out(&x, 1), weft_grid(1)));
    assert_ok(weft_wait());
    ck_assert(signal(SIGFPE, SIG_DFL) == (_i ? on_signal : SIG_DFL));
}
END_TEST

static volatile sig_atomic_t faults;

static void on_division(int number)
{
    (void)number;
    faults++;
}

static int raise_enqueue(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    return raise(SIGFPE);
}

START_TEST(the_program_gets_its_own_sigfpe_during_a_launch)
{
    static weft_kernel raiser = {.name = "raiser", .enqueue = raise_enqueue};
    signal(SIGFPE, on_division);
    assert_ok(weft_task(&raiser));
    assert_ok(weft_wait());
    ck_assert_int_eq(faults, 1);
}
END_TEST

static void devices_start(void)
{
    ck_assert_int_gt(weft_device_count(), 0);
}

/* From a bound worker, or from a main thread that has been narrowed. */
START_TEST(a_drivers_threads_get_every_core_and_no_signal)
{
    cpu_set_t given = own_cpus();
    setenv("WEFT_BIND", "1", 1);
    assert_ok(weft_init(&(weft_config){.workers = 2}));
    int earlier_count = 0, later_count = 0;
    for (const struct thread *thread = threads_list(); thread->id; thread++) earlier_count++;
    cpu_set_t narrowed = own_cpus_narrow();
    if (_i) {
        devices_start();
    } else {
        call_in(ON_WORKER, devices_start);
    }
    run_on_device();

    /* The kernel lists threads in the order of their start. */
    for (const struct thread *thread = threads_list() + earlier_count; thread->id; thread++, later_count++) {
        ck_assert(CPU_EQUAL(&thread->cpus, &given));
        ck_assert(thread->blocked >> (SIGTERM - 1) & 1);
    }
    ck_assert_int_gt(later_count, 0);
    cpu_set_t after = own_cpus();
    ck_assert(CPU_EQUAL(&after, &narrowed));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("drivers");
    TCase *tcase = suite_add_case(suite, "drivers");
    tcase_add_loop_test(tcase, handlers_stack_mask_and_rounding_survive, 0, DRIVERS);
    tcase_add_loop_test(tcase, a_handler_that_the_program_installs_meanwhile_stays, 0, COUNT_OF(calls));
    tcase_add_loop_test(tcase, a_drivers_threads_get_every_core_and_no_signal, 0, 2);
    tcase_add_loop_test(tcase, a_kernel_may_divide_by_zero, 0, 2);
    tcase_add_test(tcase, the_program_gets_its_own_sigfpe_during_a_launch);
    return suite;
}
