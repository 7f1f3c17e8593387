/* Workers' stacks under `ulimit -s unlimited`. */
#include "places.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define MIB ((size_t)1 << 20)

static size_t stack_bytes;

static void stack_measure(void)
{
    pthread_attr_t attributes;
    ck_assert_int_eq(pthread_getattr_np(pthread_self(), &attributes), 0);
    pthread_attr_getstacksize(&attributes, &stack_bytes);
    pthread_attr_destroy(&attributes);
}

/* False if the hard limit is lower. */
static bool limit_set(int resource, rlim_t value)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = value;
    return setrlimit(resource, &limit) == 0;
}

static void start_and_measure(int workers)
{
    assert_ok(weft_init(&(weft_config){.workers = workers}));
    call_in(ON_WORKER, stack_measure);
}

START_TEST(an_unlimited_stack_is_large)
{
    if (!limit_set(RLIMIT_STACK, RLIM_INFINITY)) return;
    start_and_measure(_i ? 1024 : 2);
    ck_assert_uint_ge(stack_bytes, 1000 * MIB);
}
END_TEST

START_TEST(stacks_leave_most_of_a_limit_to_the_program)
{
    if (!limit_set(RLIMIT_STACK, RLIM_INFINITY) || !limit_set(_i ? RLIMIT_DATA : RLIMIT_AS, 2048 * MIB))
        return;
    start_and_measure(4);
    ck_assert_uint_ge(stack_bytes, 64 * MIB);
    ck_assert(mmap(NULL, 1024 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) !=
              MAP_FAILED);
}
END_TEST

START_TEST(stacks_shrink_if_the_program_has_taken_the_room)
{
    if (!limit_set(RLIMIT_STACK, RLIM_INFINITY) || !limit_set(RLIMIT_AS, 8192 * MIB)) return;
    ck_assert(mmap(NULL, 7800 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    start_and_measure(2);
    ck_assert_uint_ge(stack_bytes, 32 * MIB);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("stacks");
    TCase *tcase = suite_add_case(suite, "stacks");
    /* A sanitizer takes far more address space than these limits, and time for each page of a stack. */
    tcase_add_loop_test(tcase, an_unlimited_stack_is_large, 0, SANITIZED ? 1 : 2);
    tcase_add_loop_test(tcase, stacks_leave_most_of_a_limit_to_the_program, 0, SANITIZED ? 0 : 2);
    tcase_add_loop_test(tcase, stacks_shrink_if_the_program_has_taken_the_room, 0, !SANITIZED);
    return suite;
}
