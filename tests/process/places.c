#include "places.h"

#include <pthread.h>
#include <weft/deferred.h>

static void (*wanted)(void);
static latch called;
static pthread_t caller;

static void call(void)
{
    ck_assert(!pthread_equal(pthread_self(), caller));
    wanted();
    latch_raise(&called);
}

static void call_cpu(void *const *arg)
{
    (void)arg;
    call();
}

static int call_enqueue(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    call();
    return 0;
}

static void call_start(weft_deferred *task, const char *failure)
{
    call();
    weft_complete(task, failure);
}

/* Uses up a small stack, until a child finds itself on another thread. */
static void descend_cpu(void *const *arg)
{
    static weft_kernel descend = {.name = "descend", .cpu = descend_cpu};
    (void)arg;
    if (!pthread_equal(pthread_self(), caller)) {
        call();
        return;
    }
    assert_ok(weft_task(&descend, weft_priority(1)));
    assert_ok(weft_wait());
}

static void hold_cpu(void *const *arg)
{
    latch_raise(weft_arg(arg, 0, latch *));
    latch_await(weft_arg(arg, 1, latch *), 1);
}

/* The other workers are held, so that they take none of the children. */
static void *descend_main(void *unused)
{
    static weft_kernel descend = {.name = "descend", .cpu = descend_cpu},
                       hold = {.name = "hold", .cpu = hold_cpu};
    latch held = {0};
    caller = pthread_self();
    for (int i = 1; i < weft_worker_count(); i++)
        assert_ok(weft_task(&hold, weft_value(&held), weft_value(&called), weft_priority(1)));
    latch_await(&held, weft_worker_count() - 1);
    assert_ok(weft_task(&descend, weft_priority(1)));
    assert_ok(weft_wait());
    return unused;
}

static void call_on_overflow_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 << 20);
    ck_assert_int_eq(pthread_create(&thread, &attributes, descend_main, NULL), 0);
    pthread_attr_destroy(&attributes);
    pthread_join(thread, NULL);
}

/* The task before it ends only once the submission is over, so this thread does not start it. */
static void call_in_deferred_start(void)
{
    static weft_kernel hold = {.name = "hold", .cpu = hold_cpu}, event = {.name = "event"};
    static weft_deferred task;
    static latch held, submitted;
    static char link;
    task = (weft_deferred){.start = call_start};
    submitted = (latch){0};
    assert_ok(
        weft_task(&hold, weft_value(&held), weft_value(&submitted), weft_out(&link, 1), weft_priority(1)));
    assert_ok(weft_submit_deferred(&event, &task, (weft_item[]){weft_in(&link, 1)}, 1));
    latch_raise(&submitted);
}

void call_in(enum place place, void (*function)(void))
{
    static weft_kernel on_cpu = {.name = "call", .cpu = call_cpu},
                       on_device = {.name = "call", .enqueue = call_enqueue};
    wanted = function;
    called = (latch){0};
    caller = pthread_self();
    if (place == ON_OVERFLOW_STACK) {
        call_on_overflow_stack();
    } else if (place == IN_DEFERRED_START) {
        call_in_deferred_start();
    } else {
        assert_ok(weft_task(place == ON_WORKER ? &on_cpu : &on_device, weft_priority(1)));
    }
    latch_await(&called, 1);
    assert_ok(weft_wait());
}
