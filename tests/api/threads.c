/* Several application threads that submit. */
#include "fixture.h"

#include <sys/resource.h>
#include <sys/syscall.h>

enum { THREADS = 4, MAX_WORKERS = 8 };

static void threads_run(void *(*body)(void *), long *cells)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = thread_start(body, &cells[i]);
    for (int i = 0; i < THREADS; i++) thread_join(threads[i]);
}

static long shared;

static void *add_to_both(void *own)
{
    for (int i = 0; i < 10000; i++) {
        submit_add(own, 1);
        submit_add(&shared, 1);
    }
    return NULL;
}

START_TEST(a_wait_covers_the_tasks_of_threads_that_have_ended)
{
    runtime_start(worker_counts[_i]);
    long cells[THREADS] = {0};
    threads_run(add_to_both, cells);
    assert_ok(weft_wait());
    ck_assert_int_eq(shared, THREADS * 10000L);
    for (int i = 0; i < THREADS; i++) ck_assert_int_eq(cells[i], 10000);
}
END_TEST

enum { FEW = 1500 };

static void *add_a_few(void *x)
{
    for (int i = 0; i < FEW; i++) submit_add(x, 1);
    return NULL;
}

/* Sleeping and the guard then do without it. */
START_TEST(a_system_may_deny_membarrier)
{
    system_call_deny(SYS_membarrier);
    runtime_start(3);
    for (int round = 0; round < 3; round++) {
        pthread_t other = thread_start(add_a_few, &shared);
        add_a_few(&shared);
        thread_join(other);
        assert_ok(weft_wait());
        linger();
    }
    ck_assert_int_eq(shared, 6L * FEW);
}
END_TEST

enum { CROWD = 40 };

static void *copy_in_a_crowd(void *copy)
{
    static latch all_here;
    assert_ok(weft_scope_begin());
    latch_meet(&all_here, CROWD);
    assert_ok(weft_task(&nothing, weft_out((long *)copy, 1), weft_priority(1)));
    submit_copy(copy, &shared);
    assert_ok(weft_wait_on(weft_in((long *)copy, 1)));
    ck_assert_int_eq(*(long *)copy, shared);
    return NULL;
}

START_TEST(many_threads_may_wait_and_leave_their_scopes_open)
{
    runtime_start(2);
    pthread_t threads[CROWD];
    long copies[CROWD] = {0};
    shared = 7;
    for (int i = 0; i < CROWD; i++) threads[i] = thread_start(copy_in_a_crowd, &copies[i]);
    for (int i = 0; i < CROWD; i++) thread_join(threads[i]);
    assert_ok(weft_wait());
    thread_join(thread_start(add_a_few, copies));
    assert_ok(weft_shutdown());
    ck_assert_int_eq(copies[0], 7 + FEW);
}
END_TEST

static void *start_together(void *own)
{
    static latch ready;
    latch_meet(&ready, THREADS);
    submit_set(own, 1);
    assert_ok(weft_wait());
    ck_assert_int_eq(*(long *)own, 1);
    return NULL;
}

START_TEST(threads_may_race_to_the_first_use)
{
    long cells[THREADS] = {0};
    threads_run(start_together, cells);
    assert_ok(weft_shutdown());
}
END_TEST

static void *double_in_turn(void *x)
{
    long copy;
    assert_ok(weft_task(&nothing, weft_inout((long *)x, 1), weft_priority(1)));
    submit_copy(&copy, x);
    assert_ok(weft_wait_on(weft_inout(&copy, 1)));
    submit_add(x, copy);
    return NULL;
}

START_TEST(tasks_are_ordered_as_the_calls_were)
{
    runtime_start(worker_counts[_i]);
    long x = 0, expected = 0;
    for (int i = 0; i < 40; i++) {
        submit_add(&x, i);
        thread_join(thread_start(double_in_turn, &x));
        expected = 2 * (expected + i);
    }
    assert_ok(weft_wait());
    ck_assert_int_eq(x, expected);
}
END_TEST

static atomic_int occupants[MAX_WORKERS];
static long tasks_by_worker[MAX_WORKERS];

static void occupy_cpu(void *const *arg)
{
    int id = weft_worker_id();
    if (id < 0 || id >= weft_worker_count()) ck_abort_msg("worker id %d is out of range", id);
    if (atomic_fetch_add_explicit(&occupants[id], 1, memory_order_relaxed))
        ck_abort_msg("two threads run as worker %d", id);
    tasks_by_worker[id]++;
    if (weft_arg(arg, 0, bool)) sched_yield();
    atomic_fetch_sub_explicit(&occupants[id], 1, memory_order_relaxed);
}

static void *submit_occupants(void *own)
{
    static weft_kernel quick = {.name = "quick", .cpu = occupy_cpu},
                       slow = {.name = "slow", .cpu = occupy_cpu};
    for (int i = 0; i < 10000; i++) {
        assert_ok(
            weft_task(i % 100 ? &quick : &slow, weft_value((bool)(i % 100 == 0)), weft_in((long *)own, 1)));
        if (i % 1000 == 0) assert_ok(i % 2000 ? weft_wait() : weft_wait_on(weft_out((long *)own, 1)));
    }
    return NULL;
}

START_TEST(no_two_threads_share_a_worker_id)
{
    runtime_start(worker_counts[_i]);
    long cells[THREADS] = {0}, total = 0;
    threads_run(submit_occupants, cells);
    assert_ok(weft_wait());
    for (int i = 0; i < worker_counts[_i]; i++) total += tasks_by_worker[i];
    ck_assert_int_eq(total, THREADS * 10000L);
    ck_assert_int_eq(weft_worker_id(), 0);
}
END_TEST

static _Thread_local bool blocks_here;
static gate trap;

static void turncoat_cpu(void *const *arg)
{
    weft_arg(arg, 0, long)++;
    if (!blocks_here) return;
    blocks_here = false;
    gate_pass(&trap);
}

/* Goes on until the kernel, cheap so far, has run inside one of this thread's submissions. */
static void *submit_turncoats(void *x)
{
    static weft_kernel turncoat = {.name = "turncoat", .cpu = turncoat_cpu};
    for (int i = 0; !latch_count(&trap.entered); i++) {
        if (i == 20000) {
            assert_ok(weft_wait());
            blocks_here = true;
        }
        assert_ok(weft_task(&turncoat, weft_inout((long *)x, 1)));
    }
    return NULL;
}

START_TEST(a_task_blocked_inside_a_submission_stops_no_other_thread)
{
    runtime_start(worker_counts[_i]);
    long theirs = 0, ours = 0, seen = 0;
    pthread_t other = thread_start(submit_turncoats, &theirs);
    latch_await(&trap.entered, 1);
    for (int i = 0; i < 100; i++) submit_add(&ours, 1);
    submit_copy(&seen, &theirs);
    /* With one worker, the blocked task has the only id. */
    if (weft_worker_count() > 1) {
        assert_ok(weft_wait_on(weft_in(&ours, 1)));
        ck_assert_int_eq(ours, 100);
    }
    gate_open(&trap);
    thread_join(other);
    assert_ok(weft_wait());
    ck_assert_int_eq(ours, 100);
    ck_assert_int_gt(seen, 20000);
}
END_TEST

static void *wait_and_raise(void *returned)
{
    assert_ok(weft_wait());
    latch_raise(returned);
    return NULL;
}

START_TEST(a_waiting_thread_stops_no_other)
{
    runtime_start(2);
    long blocked = 0, x = 0;
    gate g = {0};
    latch returned = {0};
    gate_hold(&g, weft_out(&blocked, 1));
    pthread_t waiter = thread_start(wait_and_raise, &returned);
    threads_await_sleep();
    for (int i = 0; i < 100; i++) submit_add(&x, 1);
    assert_ok(weft_wait_on(weft_in(&x, 1)));
    ck_assert_int_eq(x, 100);
    ck_assert_int_eq(latch_count(&returned), 0);
    gate_open(&g);
    thread_join(waiter);
}
END_TEST

static void *leave_queued(void *ran)
{
    static long theirs;
    assert_ok(weft_task(&nothing, weft_out(&theirs, 1), weft_priority(1)));
    submit_raise(ran, weft_in(&theirs, 1));
    return NULL;
}

/* The submitter may hold a lock that such a task takes. */
START_TEST(a_submission_runs_no_unrelated_task_of_another_thread)
{
    runtime_start(1);
    long x = 0;
    latch warmed = {0}, ran = {0};
    for (int i = 0; i < 20000; i++) {
        assert_ok(weft_task(&nothing, weft_out(&x, 1)));
        submit_add(&x, 0);
        submit_raise(&warmed, weft_in(&x, 1));
    }
    assert_ok(weft_wait());
    thread_join(thread_start(leave_queued, &ran));
    assert_ok(weft_task(&nothing, weft_inout(&x, 1), weft_priority(-1)));
    for (int i = 0; i < 5000; i++) submit_add(&x, 1);
    ck_assert_int_eq(latch_count(&ran), 0);
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&ran), 1);
}
END_TEST

static _Thread_local bool is_choosy;

static void stranger_cpu(void *const *arg)
{
    (void)arg;
    ck_assert_msg(!is_choosy, "a thread ran a task that it was not waiting for");
}

static weft_kernel stranger = {.name = "stranger", .cpu = stranger_cpu};

static void *wait_for_own_tasks(void *own)
{
    static latch all_here;
    is_choosy = true;
    assert_ok(weft_wait_on(weft_in((long *)own, 1)));
    latch_meet(&all_here, 2 * CROWD); /* so that no thread's record is reused */
    for (int round = 0; round < 20; round++) {
        assert_ok(weft_scope_begin());
        assert_ok(weft_task(&nothing, weft_inout((long *)own, 1), weft_priority(1)));
        submit_add(own, 1);
        if (round % 2) assert_ok(weft_wait_on(weft_in((long *)own, 1)));
        assert_ok(weft_scope_end());
    }
    return NULL;
}

START_TEST(any_number_of_threads_run_only_what_they_wait_for)
{
    runtime_start(1);
    pthread_t threads[2 * CROWD];
    long cells[2 * CROWD] = {0};
    assert_ok(weft_task(&stranger, weft_priority(2)));
    for (int i = 0; i < 2 * CROWD; i++) threads[i] = thread_start(wait_for_own_tasks, &cells[i]);
    for (int i = 0; i < 2 * CROWD; i++) thread_join(threads[i]);
    for (int i = 0; i < 2 * CROWD; i++) ck_assert_int_eq(cells[i], 20);
    assert_ok(weft_wait());
}
END_TEST

static void *submit_stranger(void *unused)
{
    assert_ok(weft_task(&stranger, weft_priority(2)));
    return unused;
}

static void invite_stranger(void *const *arg)
{
    (void)arg;
    thread_join(thread_start(submit_stranger, NULL));
}

START_TEST(a_full_window_is_no_reason_to_run_a_later_task_of_another_thread)
{
    static weft_kernel inviter = {.name = "inviter", .cpu = invite_stranger};
    runtime_start(1);
    long x = 0;
    is_choosy = true;
    assert_ok(weft_task(&inviter, weft_inout(&x, 1), weft_priority(1)));
    for (int i = 0; i < 1100; i++) assert_ok(weft_task(&nothing, weft_inout(&x, 1), weft_priority(1)));
    is_choosy = false;
    assert_ok(weft_wait());
}
END_TEST

static void *wait_for_all(void *unused)
{
    assert_ok(weft_wait());
    return unused;
}

static long sleeps_so_far(void)
{
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_nvcsw;
}

static void sleep_cpu(void *const *arg)
{
    latch_raise(weft_arg(arg, 0, latch *));
    pthread_barrier_wait(weft_arg(arg, 1, pthread_barrier_t *));
}

START_TEST(idle_waiters_do_not_keep_waking_each_other)
{
    enum { WAITERS = 8, QUIET_SPELLS = 5, MOST_SLEEPS = 3 };
    static weft_kernel sleeper = {.name = "sleeper", .cpu = sleep_cpu};
    runtime_start(2);
    latch entered = {0};
    pthread_barrier_t end;
    pthread_barrier_init(&end, NULL, 2);
    assert_ok(weft_task(&sleeper, weft_value(&entered), weft_value(&end), weft_priority(1)));
    latch_await(&entered, 1);
    pthread_t waiters[WAITERS];
    for (int i = 0; i < WAITERS; i++) waiters[i] = thread_start(wait_for_all, NULL);

    /* Waiters that keep waking each other never get past this. */
    threads_await_sleep();
    for (int quiet = 0; quiet < QUIET_SPELLS;) {
        long before = sleeps_so_far();
        linger();
        quiet = sleeps_so_far() - before <= MOST_SLEEPS ? quiet + 1 : 0;
    }
    pthread_barrier_wait(&end);
    for (int i = 0; i < WAITERS; i++) thread_join(waiters[i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("threads");
    TCase *tcase = suite_add_case(suite, "threads");
    add_test_by_workers(tcase, a_wait_covers_the_tasks_of_threads_that_have_ended);
    tcase_add_test(tcase, a_system_may_deny_membarrier);
    tcase_add_test(tcase, many_threads_may_wait_and_leave_their_scopes_open);
    tcase_add_test(tcase, threads_may_race_to_the_first_use);
    add_test_by_workers(tcase, tasks_are_ordered_as_the_calls_were);
    add_test_by_workers(tcase, no_two_threads_share_a_worker_id);
    add_test_by_workers(tcase, a_task_blocked_inside_a_submission_stops_no_other_thread);
    tcase_add_test(tcase, a_waiting_thread_stops_no_other);
    tcase_add_test(tcase, a_submission_runs_no_unrelated_task_of_another_thread);
    tcase_add_test(tcase, any_number_of_threads_run_only_what_they_wait_for);
    tcase_add_test(tcase, a_full_window_is_no_reason_to_run_a_later_task_of_another_thread);
    tcase_add_test(tcase, idle_waiters_do_not_keep_waking_each_other);
    return suite;
}
