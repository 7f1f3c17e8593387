/* Tasks and threads that leave by longjmp, pthread_exit or cancellation. */
#include "fixture.h"

#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#define assert_escaped(call) \
    assert_fails(call, WEFT_ETASK, "it was left by longjmp, pthread_exit or cancellation")

static long cell;

static void assert_works(void)
{
    long x = 1;
    assert_ok(weft_task(&nothing, weft_inout(&x, 1), weft_priority(1)));
    for (int i = 0; i < 100; i++) submit_add(&x, 1);
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 101);
}

static jmp_buf landing;

static void jump_cpu(void *const *arg)
{
    (void)arg;
    longjmp(landing, 1);
}

static weft_kernel jump = {.name = "jump", .cpu = jump_cpu};

static void jump_in_a_child(void *const *arg)
{
    long local = 0;
    weft_task(&nothing, weft_inout(&local, 1), weft_priority(1));
    submit_add(&local, 1);
    submit_copy(&cell, &local);
    weft_task(&jump, weft_priority(-1)); /* which jumps while the first jump waits for it */
    weft_task(&jump, weft_priority(weft_arg(arg, 1, int)));
    weft_wait();
}

static weft_kernel jumping_parent = {.name = "parent", .cpu = jump_in_a_child};

/* With one worker every task runs on this thread: in its submission, recorded or not, or in a wait. */
START_TEST(a_task_may_jump_back_to_its_submitter)
{
    runtime_start(1);
    for (volatile int round = 0; round < 3; round++) {
        if (setjmp(landing) == 0) {
            if (_i == 0) weft_task(&jump, weft_inout(&cell, 1));
            if (_i == 1) weft_task(&jump, weft_inout(&cell, 1), weft_scratch(8));
            if (_i == 2) weft_task(&jump, weft_inout(&cell, 1), weft_priority(1));
            if (_i >= 3) weft_task(&jumping_parent, weft_inout(&cell, 1), weft_value(_i - 3));
            weft_wait();
            ck_abort_msg("the task did not jump");
        }
        assert_escaped(weft_wait_on(weft_in(&cell, 1)));
        assert_escaped(weft_wait());
        if (_i >= 3) ck_assert_int_eq(cell, 1);
        assert_works();
    }
    assert_ok(weft_shutdown());
}
END_TEST

static void exit_cpu(void *const *arg)
{
    latch_raise(weft_arg(arg, 0, latch *));
    pthread_exit(NULL);
}

static weft_kernel leave = {.name = "leave", .cpu = exit_cpu};

START_TEST(a_task_cannot_end_a_worker_or_a_waiter)
{
    runtime_start(1 + _i);
    for (int round = 0; round < 3; round++) {
        latch began = {0};
        weft_task(&leave, weft_value(&began), weft_priority(1));
        if (_i) latch_await(&began, 1);
        assert_fails(weft_wait(), WEFT_ETASK, "it called pthread_exit");
        assert_works();
    }
    assert_ok(weft_shutdown());
}
END_TEST

static void cancel_cpu(void *const *arg)
{
    pthread_cancel(pthread_self());
    pthread_testcancel();
    weft_arg(arg, 0, long)++;
}

static weft_kernel cancel = {.name = "cancel", .cpu = cancel_cpu};

static void *exit_inside_a_submission(void *unused)
{
    weft_task(&leave, weft_value(&(latch){0}), weft_inout(&cell, 1));
    ck_abort_msg("the thread went on");
    return unused;
}

static void *be_cancelled_inside_a_submission(void *unused)
{
    weft_task(&cancel, weft_inout(&cell, 1));
    ck_abort_msg("the thread went on");
    return unused;
}

START_TEST(a_thread_may_end_inside_its_own_task)
{
    runtime_start(1);
    thread_join(thread_start(_i ? be_cancelled_inside_a_submission : exit_inside_a_submission, NULL));
    assert_escaped(weft_wait());
    assert_works();
    assert_ok(weft_shutdown());
}
END_TEST

static void *be_cancelled_while_waiting(void *unused)
{
    for (int i = 0; i < 3; i++) weft_task(&cancel, weft_inout(&cell, 1), weft_priority(1));
    weft_task(&unlucky, weft_priority(-1));
    weft_wait();
    ck_abort_msg("the thread went on");
    return unused;
}

START_TEST(a_cancelled_waiter_finishes_its_tasks_and_leaves_their_failures)
{
    runtime_start(1);
    thread_join(thread_start(be_cancelled_while_waiting, NULL));
    ck_assert_int_eq(cell, 3);
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    assert_works();
}
END_TEST

static void *go_round_for_ever(void *way)
{
    pthread_cancel(pthread_self());
    for (;;) {
        weft_task(&nothing, weft_inout(&cell, 1), weft_priority(1));
        if (*(int *)way == 0) weft_wait_on(weft_in(&cell, 1));
        if (*(int *)way == 1) weft_drain();
    }
    return NULL;
}

START_TEST(a_thread_that_only_submits_and_waits_can_be_cancelled)
{
    runtime_start(1);
    thread_join(thread_start(go_round_for_ever, &_i));
    assert_works();
}
END_TEST

static void check_cell_at_exit(void)
{
    _exit(cell == 100 ? EXIT_SUCCESS : EXIT_FAILURE + 1);
}

static void *submit_a_hundred(void *unused)
{
    weft_task(&nothing, weft_inout(&cell, 1), weft_priority(1));
    for (int i = 0; i < 100; i++) submit_add(&cell, 1);
    return unused;
}

static void *outlive_main(void *main)
{
    pthread_join(*(pthread_t *)main, NULL);
    return submit_a_hundred(NULL);
}

static int ending;

static void end_main_thread(void)
{
    static pthread_t main;
    main = pthread_self();
    ck_assert_int_eq(atexit(check_cell_at_exit), 0);
    setenv("WEFT_WORKERS", "3", 1);
    if (ending == 0) submit_a_hundred(NULL);
    if (ending == 1) thread_join(thread_start(submit_a_hundred, NULL));
    if (ending == 2) runtime_start(2), thread_start(outlive_main, &main);
    pthread_exit(NULL);
}

START_TEST(the_process_ends_with_the_programs_last_thread)
{
    ending = _i;
    child_expect(end_main_thread, EXIT_SUCCESS);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("escapes");
    TCase *tcase = suite_add_case(suite, "escapes");
    tcase_add_loop_test(tcase, a_task_may_jump_back_to_its_submitter, 0, 5);
    tcase_add_loop_test(tcase, a_task_cannot_end_a_worker_or_a_waiter, 0, 2);
    tcase_add_loop_test(tcase, a_thread_may_end_inside_its_own_task, 0, 2);
    tcase_add_test(tcase, a_cancelled_waiter_finishes_its_tasks_and_leaves_their_failures);
    tcase_add_loop_test(tcase, a_thread_that_only_submits_and_waits_can_be_cancelled, 0, 3);
    TCase *ending_main = suite_add_case(suite, "main");
    tcase_set_tags(ending_main, "beyond-tsan"); /* its own thread keeps the process alive */
    tcase_add_loop_test(ending_main, the_process_ends_with_the_programs_last_thread, 0, 3);
    return suite;
}
