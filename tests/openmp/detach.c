/* Tasks that are complete only when an event has been fulfilled. */
#include "cases.h"

#include <pthread.h>

/* A thread outside the team does the work, and then fulfils the event. */
struct errand {
    omp_event_handle_t event;
    pthread_t thread;
    int done;
};

static void *errand_main(void *data)
{
    struct errand *errand = data;
    linger();
    bump(errand->done);
    omp_fulfill_event(errand->event);
    return NULL;
}

static void errand_start(struct errand *errand, omp_event_handle_t event)
{
    errand->event = event;
    require(pthread_create(&errand->thread, NULL, errand_main, errand) == 0);
}

static void errand_spawn(struct errand *errand)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : errand->done)
    errand_start(errand, event);
}

static void errand_end(struct errand *errand)
{
    require(peek(errand->done) == 1 && pthread_join(errand->thread, NULL) == 0);
    errand->done = 0;
}

CASE_IN_SINGLE(the_body_may_fulfil_its_own_event)
{
    int count = 0;
    for (int i = 0; i < 2000; i++) {
        omp_event_handle_t event = 0;
        int copied[2] = {i, i};
#pragma omp task detach(event) firstprivate(copied) shared(count) if (i % 5)
        {
            omp_fulfill_event(event);
            require(copied[1] == i);
            bump(count);
        }
    }
#pragma omp taskwait
    require(count == 2000);
}

CASE(the_creator_may_fulfil_the_event)
{
    int steps = 0;
#pragma omp parallel
#pragma omp single
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : steps)
        bump(steps);
#pragma omp task depend(in : steps)
        require(bump(steps) == 3);
        linger();
        bump(steps);
        omp_fulfill_event(event);
    }
    require(steps == 3);
}

CASE_IN_SINGLE(each_wait_includes_the_event)
{
    struct errand errand = {0};
    errand_spawn(&errand);
#pragma omp taskwait
    errand_end(&errand);

#pragma omp taskgroup
    errand_spawn(&errand);
    errand_end(&errand);

#pragma omp taskgroup
#pragma omp task shared(errand)
    errand_spawn(&errand);
    errand_end(&errand);

    omp_event_handle_t event = 0;
#pragma omp task detach(event) if (false) shared(errand)
    errand_start(&errand, event);
#pragma omp taskwait
    errand_end(&errand);
}

/* libgomp wakes no thread for a single successor of an event from outside, so there are two. */
CASE(barriers_wait_for_events_and_their_successors)
{
    struct errand errand = {0};
    int followed = 0;
#pragma omp parallel
    for (int step = 1; step <= 2; step++) {
#pragma omp single nowait
        {
            errand_spawn(&errand);
            for (int i = 0; i < 2; i++) {
#pragma omp task depend(in : errand.done)
                require(peek(errand.done) && bump(followed));
            }
        }
        if (step == 2) break;
#pragma omp barrier
#pragma omp single
        {
            require(followed == 2);
            errand_end(&errand);
        }
    }
    require(followed == 4);
    errand_end(&errand);
}

/* Each event lets a task begin that keeps its thread until all have. */
CASE(an_event_brings_a_thread_while_others_are_busy)
{
    enum { SIZE = 5 };
    omp_event_handle_t events[SIZE], event = 0;
    int begun = 0;
    if (!is_on_weft()) return;
#pragma omp parallel num_threads(SIZE + 1)
    if (omp_get_thread_num() == 0) {
        for (int i = 0; i < SIZE; i++) {
#pragma omp task detach(event) depend(out : events[i])
            linger();
            events[i] = event;
#pragma omp task depend(in : events[i])
            {
                bump(begun);
                spin_until(peek(begun) == SIZE);
            }
        }
        for (int i = 0; i < SIZE; i++) {
            struct errand errand = {0};
            for (int j = 0; j < 5; j++) linger();
            errand_start(&errand, events[i]);
            spin_until(peek(begun) == i + 1);
            errand_end(&errand);
        }
    }
}

enum { STREAM_LENGTH = 400 };
static omp_event_handle_t stream[STREAM_LENGTH];
static int stream_begun, stream_pause;

static void *stream_fulfil(void *unused)
{
    spin_until(peek(stream_begun) == STREAM_LENGTH);
    for (int i = 0; i < STREAM_LENGTH; i++) {
        for (volatile int step = 0; step < stream_pause;) step++;
        omp_fulfill_event(stream[i]);
    }
    return unused;
}

/* libgomp would wait for one event before it creates all these tasks. */
CASE(events_come_as_fast_as_a_barrier_can_look)
{
    pthread_t thread;
    if (!is_on_weft()) return;
    for (stream_pause = 0; stream_pause < 300; stream_pause += 100) {
        stream_begun = 0;
        require(pthread_create(&thread, NULL, stream_fulfil, NULL) == 0);
#pragma omp parallel num_threads(1)
        for (int i = 0; i < STREAM_LENGTH; i++) {
            omp_event_handle_t event = 0;
#pragma omp task detach(event)
            {
                stream[i] = event;
                bump(stream_begun);
            }
        }
        require(pthread_join(thread, NULL) == 0);
    }
}

CASE_IN_SINGLE(mutexinoutset_lasts_until_the_event)
{
    struct errand errands[3] = {0};
    int started = 0;
    for (int i = 0; i < 3; i++) {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(mutexinoutset : started) shared(errands, started)
        {
            require(bump(started) ==
                    1 + peek(errands[0].done) + peek(errands[1].done) + peek(errands[2].done));
            errand_start(&errands[i], event);
        }
    }
#pragma omp taskwait
    for (int i = 0; i < 3; i++) errand_end(&errands[i]);
}

/* The wait does not name the sibling, but cannot end without it. libgomp does not wait for the event. */
CASE_IN_SINGLE(taskwait_with_depend_includes_the_event)
{
    omp_event_handle_t event = 0;
    int steps = 0;
    if (!is_on_weft()) return;
#pragma omp task detach(event) depend(out : steps) shared(steps)
    bump(steps);
#pragma omp task shared(steps)
    {
        bump(steps);
        omp_fulfill_event(event);
    }
#pragma omp taskwait depend(in : steps)
    require(peek(steps) == 2);
#pragma omp taskwait
}

CASE_IN_SINGLE(a_sibling_outside_a_taskgroup_may_fulfil_its_event)
{
    omp_event_handle_t event = 0;
    int steps = 0;
#pragma omp task detach(event) depend(out : steps) shared(steps)
    bump(steps);
#pragma omp task shared(steps)
    {
        bump(steps);
        omp_fulfill_event(event);
    }
#pragma omp taskgroup
#pragma omp task depend(in : steps) shared(steps)
    require(bump(steps) == 3);
    require(steps == 3);
#pragma omp taskwait
}

CASE(an_event_that_a_wait_does_not_need_makes_it_run_no_other_child)
{
    int flag = 0, x = 0;
#pragma omp parallel num_threads(1)
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event)
        spin_until(peek(flag));
#pragma omp task depend(out : x)
        x++;
#pragma omp task
        spin_until(peek(flag));
#pragma omp taskwait depend(in : x)
        require(x == 1);
        bump(flag);
        omp_fulfill_event(event);
    }
}
