/* Mistakes of submitters: the host, and parents. */
#include "planted.h"

#include <stdlib.h>

enum { N = 64 };
static int x[N], y[N];

KERNEL(bump)
{
    weft_arg(arg, 0, int)++;
}

KERNEL(idle)
{
}

/* With one worker, nothing runs before the wait. */
static void start_alone(void)
{
    assert_ok(weft_init(&(weft_config){.workers = 1}));
}

START_TEST(host_refills_an_input)
{
    start_alone();
    PLANTED(&bump, weft_inout(y, 1), weft_in(x, N));
    x[5] = 1;
    assert_reported(weft_wait(),
                    "element 5 of argument 1 (weft_in of 64 elements) was changed while it belonged");
    ck_assert_int_eq(y[0], 0);
}

START_TEST(host_takes_drain_for_wait)
{
    PLANTED(&bump, weft_inout2d(x, 2, 4, 8));
    assert_ok(weft_drain());
    x[2] = x[17] = 1;
    assert_reported(weft_wait(), "element 1 of row 2 of argument 0");
    x[17] = 2;
    assert_ok(weft_wait());
}

START_TEST(host_writes_after_waiting_to_read)
{
    PLANTED(&bump, weft_inout(x, N));
    assert_ok(weft_wait_on(weft_in(x, N)));
    x[9] = 1;
    assert_reported(weft_wait_on(weft_in(x, N)), "element 9 of argument 0");
    assert_reported(weft_wait(), "before a wait handed it back");
}

START_TEST(host_writes_beside_what_it_waited_for)
{
    PLANTED(&bump, weft_inout(x, N));
    assert_ok(weft_wait_on(weft_inout(x, 10)));
    x[9] = x[10] = 1;
    assert_reported(weft_wait(), "element 10 of argument 0");
}

KERNEL(meddler)
{
    PLANTED(&bump, weft_inout(x, N));
    x[3] = 1;
}

START_TEST(parent_changes_what_its_child_has)
{
    start_alone();
    weft_task(&meddler, weft_inout(x, N));
    assert_reported(weft_wait(), "element 3 of argument 0 (weft_inout of 64 elements) was changed");
}

KERNEL(forward)
{
    PLANTED(&bump, weft_inout(weft_arg(arg, 0, int *), 8));
    if (weft_arg(arg, 1, bool) && weft_wait()) weft_fail("%s", weft_error());
}

START_TEST(child_overhangs)
{
    weft_task(&forward, weft_value(x + 4), weft_value((bool)false), weft_inout(x, 8));
    assert_reported(
        weft_wait(),
        "argument 0 (weft_inout of 8 elements) reaches outside the regions that its parent \"forward\"");
}

START_TEST(child_writes_an_input_of_its_parent)
{
    weft_task(&forward, weft_value(&x[0]), weft_value((bool)false), weft_in(x, N));
    assert_reported(weft_wait(),
                    "argument 0 (weft_inout of 8 elements) writes bytes of an input that its parent");
}

START_TEST(child_overhangs_a_parent_without_name_or_line)
{
    static weft_kernel anonymous = {.cpu = forward_cpu};
    weft_submit(&anonymous,
                (weft_item[]){weft_value(x + 4), weft_value((bool)false), weft_after(weft_inout(x, 8))}, 3);
    assert_reported(weft_wait(), "reaches outside the regions that its parent \"(unnamed)\" declared");
}

START_TEST(child_outlives_its_parent_with_other_bytes)
{
    weft_task(&forward, weft_value(&y[0]), weft_value((bool)false), weft_inout(x, N));
    assert_reported(weft_wait(), "is outside the regions that it declared: argument 0");
}

START_TEST(child_takes_the_bytes_of_another_task)
{
    weft_task(&idle, weft_in(y, N));
    weft_task(&forward, weft_value(&y[0]), weft_value((bool)true), weft_inout(x, N));
    assert_fails(weft_wait(), WEFT_ETASK, "names bytes outside the regions that its parent \"forward\"");
    assert_contains(weft_error(), "and kernel \"idle\" submitted at");
}

static int order[N], ordered;

KERNEL(note)
{
    order[ordered++] = weft_arg(arg, 0, int);
}

/* Returns a digest of the order. */
static uint64_t shuffle(const char *seed)
{
    setenv("WEFT_CHECK_SEED", seed, 1);
    start_alone();
    ordered = 0;
    for (int i = 0; i < N; i++) weft_task(&note, weft_value(i));
    assert_ok(weft_shutdown());
    ck_assert_int_eq(ordered, N);
    uint64_t digest = 0;
    for (int i = 0; i < N; i++) digest = digest * 131 + (uint64_t)order[i];
    return digest;
}

START_TEST(the_printed_seed_repeats_the_shuffle)
{
    capture_begin();
    uint64_t first = shuffle("");
    const char *log = capture_end();
    assert_contains(log, "WEFT_CHECK_SEED=");
    char seed[16];
    ck_assert_int_eq(sscanf(log, "%*[^=]=%15[0-9]", seed), 1);
    ck_assert(shuffle(seed) == first);
    ck_assert(shuffle("4000000000") != first);
}

START_TEST(bad_settings_are_refused)
{
    static const char *const cases[][3] = {{"WEFT_CHECK", "most", "1, all or 0"},
                                           {"WEFT_CHECK_SEED", "-1", "a whole number from 1"},
                                           {"WEFT_CHECK_SEED", "4294967296", "a whole number from 1"},
                                           {"WEFT_CHECK_SEED", "7th", "a whole number from 1"},
                                           {"WEFT_STALL", "99999999999min", "a time of at least 1 ms"},
                                           {"WEFT_STALL", "5 days", "such as 30, 500ms or 2min"},
                                           {"WEFT_STALL_SIGNAL", "KILL", "USR1, USR2 or QUIT"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        setenv(cases[i][0], cases[i][1], 1);
        assert_fails(weft_init(NULL), WEFT_ECONFIG, cases[i][2]);
        unsetenv(cases[i][0]);
    }
}

SUITE("ownership", host_refills_an_input, host_takes_drain_for_wait, host_writes_after_waiting_to_read,
      host_writes_beside_what_it_waited_for, parent_changes_what_its_child_has, child_overhangs,
      child_overhangs_a_parent_without_name_or_line, child_writes_an_input_of_its_parent,
      child_outlives_its_parent_with_other_bytes, child_takes_the_bytes_of_another_task,
      the_printed_seed_repeats_the_shuffle, bad_settings_are_refused)
