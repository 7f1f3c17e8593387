/* Deferred tasks and the progress hook, with flags in memory as the outside events. */
#include "fixture.h"

#include <string.h>
#include <time.h>
#include <unistd.h>
#include <weft/deferred.h>

/* Once it has started and `*signal` is raised, it stores 7 in `*target` and ends with `outcome`. */
typedef struct event {
    weft_deferred task;
    latch *signal, started;
    long *target;
    const char *outcome;
    char skipped[200];
    struct event *next;
} event;

static event *started_events;
static latch polls, completions, always = {1};

static void event_start(weft_deferred *task, const char *failure)
{
    event *e = (event *)task;
    if (failure) strncpy(e->skipped, failure, sizeof e->skipped - 1);
    if (e->signal) {
        e->next = started_events;
        started_events = e;
    }
    latch_raise(&e->started);
}

static int events_poll(void)
{
    latch_raise(&polls);
    int ended = 0;
    for (event *e; (e = started_events) && latch_count(e->signal); ended = 1) {
        started_events = e->next;
        if (e->target) *e->target = 7;
        weft_complete(&e->task, e->outcome);
        latch_raise(&completions);
    }
    return ended;
}

static weft_poller poller = {.poll = events_poll};
static weft_kernel outside = {.name = "outside"};

static int event_submit(event *e, weft_item access)
{
    e->task.start = event_start;
    e->task.poller = e->signal ? &poller : NULL;
    return weft_submit_deferred(&outside, &e->task, (weft_item[]){access, weft_here()}, 2);
}

START_TEST(successors_wait_for_the_event_and_others_do_not)
{
    runtime_start(worker_counts[_i]);
    long x = 0, y = 0, z = 0;
    latch signal = {0};
    event e = {.signal = &signal, .target = &x};
    submit_set(&x, 1);
    assert_ok(event_submit(&e, weft_out(&x, 1)));
    submit_copy(&y, &x);
    submit_set(&z, 3);
    assert_ok(weft_wait_on(weft_in(&z, 1)));
    linger();
    latch_raise(&signal);
    assert_ok(weft_wait());
    ck_assert_int_eq(y, 7);
    assert_ok(weft_shutdown());
}
END_TEST

static void *complete_when_started(void *data)
{
    event *e = data;
    latch_await(&e->started, 1);
    linger();
    *e->target = 9;
    weft_complete(&e->task, NULL);
    return NULL;
}

START_TEST(any_thread_completes)
{
    runtime_start(worker_counts[_i]);
    long x = 0;
    event e = {.target = &x};
    pthread_t thread = thread_start(complete_when_started, &e);
    assert_ok(event_submit(&e, weft_out(&x, 1)));
    submit_add(&x, 1);
    assert_ok(weft_shutdown());
    ck_assert_int_eq(x, 10);
    thread_join(thread);
}
END_TEST

START_TEST(progress_needs_no_worker_and_ends_with_the_tasks)
{
    runtime_start(2);
    long x = 0, held = 0;
    gate g = {0};
    gate_hold(&g, weft_out(&held, 1));
    latch signal = {0};
    event first = {.signal = &signal, .target = &x}, second = {.signal = &always};
    assert_ok(event_submit(&first, weft_out(&x, 1)));
    assert_ok(event_submit(&second, weft_in(&x, 1)));
    latch_raise(&signal);
    latch_await(&completions, 2);
    gate_open(&g);
    assert_ok(weft_wait());

    threads_await_sleep();
    int before = latch_count(&polls);
    submit_add(&x, 1);
    linger();
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&polls), before);
}
END_TEST

START_TEST(failure_goes_in_and_out)
{
    long x = 0, y = 0;
    event skipped = {.signal = &always}, failing = {.signal = &always, .outcome = "the line went dead"};
    weft_task(&unlucky, weft_out(&x, 1));
    assert_ok(event_submit(&skipped, weft_in(&x, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    assert_contains(skipped.skipped, "no luck");

    x = 5;
    assert_ok(event_submit(&failing, weft_out(&x, 1)));
    submit_copy(&y, &x);
    assert_fails(weft_wait(), WEFT_ETASK, "the line went dead");
    assert_contains(weft_error(), "\"outside\" submitted at");
    ck_assert_int_eq(y, 0);
}
END_TEST

START_TEST(mistakes_are_refused)
{
    long x = 0;
    event e = {0};
    assert_fails(event_submit(&e, weft_commute(&x, 1)), WEFT_EINVAL, "item 1 is not an in, out or inout");
    assert_fails(event_submit(&e, weft_in((long *)NULL, 1)), WEFT_EINVAL, "null pointer");
    assert_fails(weft_submit_deferred(&outside, NULL, NULL, 0), WEFT_EINVAL, "needs a kernel and a start");
    assert_fails(weft_wait(), WEFT_EINVAL, "was refused");
    ck_assert_int_eq(latch_count(&e.started), 0);

    weft_item output = weft_out(&x, 1);
    assert_fails(weft_refuse(&output, 1, WEFT_ELIMIT, "%d is too many", 3), WEFT_ELIMIT, "3 is too many");
    assert_fails(weft_wait_on(weft_in(&x, 1)), WEFT_ELIMIT, "3 is too many");
    assert_fails(weft_wait(), WEFT_ELIMIT, "3 is too many");
}
END_TEST

START_TEST(a_full_window_does_not_stall_for_good)
{
    enum { EVENTS = 3000, BLOCKED = 5000 };
    runtime_start(worker_counts[_i]);
    static event events[EVENTS];
    static long x[EVENTS];
    latch signal = {0};
    for (int i = 0; i < EVENTS; i++) {
        events[i] = (event){.signal = &signal, .target = &x[i]};
        assert_ok(event_submit(&events[i], weft_out(&x[i], 1)));
    }
    for (int i = 0; i < BLOCKED; i++) submit_add(x, 1);
    submit_raise(&signal, weft_in(x, 0));
    assert_ok(weft_wait());
    ck_assert_int_eq(x[0], 7 + BLOCKED);
    ck_assert_int_eq(x[EVENTS - 1], 7);
}
END_TEST

static atomic_long submitted, submitted_by_then;

static void *signal_late(void *signal)
{
    usleep(100000);
    submitted_by_then = submitted;
    latch_raise(signal);
    return NULL;
}

/* The allowance reaches the bound in half a minute, and grows more slowly after that. */
START_TEST(a_late_event_does_not_let_the_submitter_run_away)
{
    runtime_start(2);
    time_t begun = time(NULL);
    long x = 0;
    latch signal = {0};
    event e = {.signal = &signal, .target = &x};
    assert_ok(event_submit(&e, weft_out(&x, 1)));
    pthread_t thread = thread_start(signal_late, &signal);
    for (; !latch_count(&signal); submitted++) submit_add(&x, 1);
    assert_ok(weft_wait());
    thread_join(thread);
    ck_assert_int_lt(submitted_by_then, 170000 * (1 + (time(NULL) - begun) / 30));
}
END_TEST

static latch turns;

static void take_turn(void *const *arg)
{
    weft_arg(arg, 0, long) = latch_count(&turns);
    latch_raise(&turns);
    usleep(100);
}

/* Returns once all that waited for the key is queued, so that the worker has the whole choice. */
static void key_release(latch *signal, const long *key)
{
    static event last = {.signal = &always};
    assert_ok(event_submit(&last, weft_in(key, 1)));
    latch_raise(signal);
    latch_await(&last.started, 1);
}

/* The event also keeps the lone worker from running long tasks in their submissions. */
START_TEST(what_feeds_an_urgent_task_goes_first)
{
    enum { TASKS = 40 };
    static weft_kernel turn = {.name = "turn", .cpu = take_turn};
    runtime_start(1);
    long key = 0, turn_of[TASKS];
    latch signal = {0};
    event lock = {.signal = &signal}, urgent = {.signal = &always, .task.urgent = 1};
    int blocked = _i & 1, feeders = _i & 2 ? 12 : 1;
    assert_ok(event_submit(&lock, weft_out(&key, 1)));
    for (int i = 0; i < TASKS; i++) weft_task(&turn, weft_out(&turn_of[i], 1), weft_in(&key, blocked));
    assert_ok(event_submit(&urgent, weft_in(&turn_of[TASKS - feeders], feeders)));
    key_release(&signal, &key);
    assert_ok(weft_wait());
    for (int i = 0; i < feeders; i++) ck_assert_int_lt(turn_of[TASKS - 1 - i], feeders);
}
END_TEST

START_TEST(urgency_reaches_back_and_the_earlier_goes_first)
{
    enum { TASKS = 20 };
    static weft_kernel turn = {.name = "turn", .cpu = take_turn};
    runtime_start(1);
    long key = 0, roots[TASKS], feeders[2];
    latch signal = {0};
    event lock = {.signal = &signal}, urgent[2];
    assert_ok(event_submit(&lock, weft_out(&key, 1)));
    for (int i = 0; i < TASKS; i++) weft_task(&turn, weft_out(&roots[i], 1), weft_in(&key, 1));
    for (int i = 0; i < 2; i++) {
        urgent[i] = (event){.signal = &always, .task.urgent = 1};
        for (int j = 0; j < 4; j++) weft_task(&nothing, weft_in(&key, 1));
        weft_task(&turn, weft_out(&feeders[i], 1), weft_in(&roots[TASKS - 1 - i], 1));
        assert_ok(event_submit(&urgent[i], weft_in(&feeders[i], 1)));
    }
    key_release(&signal, &key);
    assert_ok(weft_wait());
    ck_assert(roots[TASKS - 1] == 0 && feeders[0] == 1 && roots[TASKS - 2] == 2 && feeders[1] == 3);
}
END_TEST

static void raise_signal(void *const *arg)
{
    latch_raise(weft_arg(arg, 0, latch *));
}

START_TEST(a_narrow_wait_runs_what_the_event_may_need)
{
    static weft_kernel cause = {.name = "cause", .cpu = raise_signal};
    runtime_start(1);
    long x = 0;
    latch signal = {0};
    event e = {.signal = &signal, .target = &x};
    assert_ok(event_submit(&e, weft_out(&x, 1)));
    weft_task(&cause, weft_value((latch *){&signal}));
    assert_ok(weft_wait_on(weft_in(&x, 1)));
    ck_assert_int_eq(x, 7);
    assert_ok(weft_wait());
}
END_TEST

static void submit_event_as_child(void *const *arg)
{
    event_submit(weft_arg(arg, 1, event *), weft_out((long *)arg[0], 1));
}

START_TEST(a_parent_ends_with_its_deferred_child)
{
    static weft_kernel parent = {.name = "parent", .cpu = submit_event_as_child};
    runtime_start(worker_counts[_i]);
    long x = 0;
    latch signal = {0};
    event e = {.signal = &signal, .target = &x};
    weft_task(&parent, weft_out(&x, 1), weft_value((event *){&e}));
    submit_add(&x, 1);
    linger();
    latch_raise(&signal);
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 8);
}
END_TEST

START_TEST(with_one_worker_only_what_leads_to_an_event_runs_while_the_program_is_away)
{
    runtime_start(1);
    long x = 0, y = 0;
    latch signal = {0}, unrelated = {0};
    event e = {.signal = &signal};
    assert_ok(weft_task(&nothing, weft_out(&y, 1), weft_priority(2)));
    submit_raise(&unrelated, weft_in(&y, 1));
    assert_ok(weft_task(&nothing, weft_out(&x, 1), weft_priority(-1)));
    assert_ok(event_submit(&e, weft_in(&x, 1)));
    latch_await(&e.started, 1);
    ck_assert_int_eq(latch_count(&unrelated), 0); /* it might need a lock that the program holds */
    latch_raise(&signal);
    assert_ok(weft_wait());
}
END_TEST

static event for_stranger, for_child;
static latch child_ran, parent_began;

static void await_event_cpu(void *const *arg)
{
    latch_raise(&parent_began);
    assert_ok(event_submit(&for_child, weft_out((long *)arg[0], 1)));
    submit_raise(&child_ran, weft_in((long *)arg[0], 1));
    assert_ok(weft_wait());
}

static void need_child_cpu(void *const *arg)
{
    (void)arg;
    latch_await(&child_ran, 1);
}

static void *complete_both(void *worker_gate)
{
    latch_await(&parent_began, 1);
    gate_open(worker_gate);
    latch_await(&for_child.started, 1);
    threads_await_sleep();
    weft_complete(&for_stranger.task, NULL);
    weft_complete(&for_child.task, NULL);
    return NULL;
}

/* The parent runs on this thread. The worker is woken for both tasks, and takes the stranger. */
START_TEST(a_sleeping_parent_is_woken_for_a_child_that_the_workers_leave)
{
    static weft_kernel parent = {.name = "parent", .cpu = await_event_cpu},
                       stranger = {.name = "stranger", .cpu = need_child_cpu};
    runtime_start(2);
    long x, y, z;
    gate g = {0};
    gate_hold(&g, weft_out(&z, 1));
    assert_ok(event_submit(&for_stranger, weft_out(&x, 1)));
    assert_ok(weft_task(&stranger, weft_in(&x, 1), weft_priority(1)));
    assert_ok(weft_task(&parent, weft_inout(&y, 1)));
    pthread_t peer = thread_start(complete_both, &g);
    assert_ok(weft_wait());
    thread_join(peer);
    ck_assert_int_eq(latch_count(&child_ran), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("deferred");
    TCase *tcase = suite_add_case(suite, "deferred");
    add_test_by_workers(tcase, successors_wait_for_the_event_and_others_do_not);
    add_test_by_workers(tcase, any_thread_completes);
    tcase_add_test(tcase, progress_needs_no_worker_and_ends_with_the_tasks);
    tcase_add_test(tcase, failure_goes_in_and_out);
    tcase_add_test(tcase, mistakes_are_refused);
    add_test_by_workers(tcase, a_full_window_does_not_stall_for_good);
    tcase_add_test(tcase, a_late_event_does_not_let_the_submitter_run_away);
    tcase_add_loop_test(tcase, what_feeds_an_urgent_task_goes_first, 0, 4);
    tcase_add_test(tcase, urgency_reaches_back_and_the_earlier_goes_first);
    tcase_add_test(tcase, a_narrow_wait_runs_what_the_event_may_need);
    add_test_by_workers(tcase, a_parent_ends_with_its_deferred_child);
    tcase_add_test(tcase, with_one_worker_only_what_leads_to_an_event_runs_while_the_program_is_away);
    tcase_add_test(tcase, a_sleeping_parent_is_woken_for_a_child_that_the_workers_leave);
    return suite;
}
