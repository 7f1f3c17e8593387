/* Cancellation, which OMP_CANCELLATION turns on. */
#include "cases.h"

#include <pthread.h>
#include <sched.h>

CASE_IN_SINGLE(a_cancelled_taskgroup_discards_tasks_that_have_not_begun)
{
    int x = 0, ran = 0;
    require(omp_get_cancellation());
#pragma omp taskgroup
    {
#pragma omp task depend(out : x) shared(x)
        {
#pragma omp cancel taskgroup if (x != 0)
            x = 1;
#pragma omp cancel taskgroup
            x = 2;
        }
        for (int i = 0; i < 20; i++) {
#pragma omp task depend(in : x) shared(ran)
            bump(ran);
        }
#pragma omp taskwait
#pragma omp task shared(ran)
        bump(ran);
    }
    require(x == 1 && ran == 0);
#pragma omp taskgroup
#pragma omp task shared(ran)
    bump(ran);
    require(ran == 1);
}

CASE_IN_SINGLE(a_running_task_stops_at_a_cancellation_point)
{
    int looks = 0;
#pragma omp taskgroup
#pragma omp task shared(looks)
    {
#pragma omp cancellation point taskgroup
        looks++;
#pragma omp task
        {
#pragma omp cancel taskgroup
        }
#pragma omp taskwait
#pragma omp cancellation point taskgroup
        looks++;
    }
    require(looks == 1);
}

CASE_IN_SINGLE(only_the_innermost_taskgroup_is_cancelled)
{
    int ran = 0;
#pragma omp taskgroup
    for (int i = 0; i < 10; i++) {
#pragma omp task shared(ran)
        {
#pragma omp taskloop num_tasks(8)
            for (int j = 0; j < 8; j++) {
#pragma omp task
                {
#pragma omp cancel taskgroup
                    require(false);
                }
            }
#pragma omp task shared(ran)
            bump(ran);
        }
    }
    require(ran == 10);
}

static void search(unsigned node, unsigned *found)
{
    for (unsigned child = 2 * node; child < 2 * node + 2 && child < 4096; child++) {
#pragma omp task
        {
            if (child == 2500) {
                *found = child;
#pragma omp cancel taskgroup
            }
            search(child, found);
        }
    }
}

CASE_IN_SINGLE(a_search_is_cancelled_from_deep_inside)
{
    unsigned found = 0;
#pragma omp taskgroup
    search(1, &found);
    require(found == 2500);
}

/* Its body would have fulfilled the event. */
CASE_IN_SINGLE(a_detached_task_does_not_hold_up_its_cancelled_taskgroup)
{
    int x = 0;
#pragma omp taskgroup
    {
        omp_event_handle_t event = 0;
#pragma omp task depend(out : x) shared(x)
        {
            spin_until(peek(x));
#pragma omp cancel taskgroup
        }
#pragma omp task detach(event) depend(in : x)
        omp_fulfill_event(event);
        bump(x);
    }
    require(x == 1);
}

CASE(a_cancelled_loop_still_runs_its_tasks)
{
    int made = 0, ran = 0;
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 100; i++) {
            bump(made);
#pragma omp task
            bump(ran);
#pragma omp cancel for if (i == 30)
        }
        require(peek(ran) == peek(made));
    }
}

static void count_late(int *count)
{
#pragma omp task
    {
        linger();
        bump(*count);
    }
}

/* GCC calls other barriers in a region that has a cancel construct. */
CASE(barriers_that_could_be_cancelled_wait_for_tasks)
{
    int ran[2] = {0};
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 5; i++) count_late(&ran[0]);
        require(peek(ran[0]) == 5);
#pragma omp sections
        {
            count_late(&ran[1]);
#pragma omp section
            count_late(&ran[1]);
        }
        require(peek(ran[1]) == 2);
#pragma omp cancel parallel if (peek(ran[0]) == 0)
    }
}

/* A task of an earlier region must not run in this one. */
static int regions_ended;

static void require_nothing_left_over(void)
{
    int ran = 0;
    bump(regions_ended);
#pragma omp parallel
#pragma omp task
    bump(ran);
    require(ran == omp_get_max_threads());
}

CASE(a_cancelled_region_leaves_no_task_behind)
{
    for (int canceller = 0; canceller < 8; canceller++) {
#pragma omp parallel
        {
            int region = peek(regions_ended);
            for (int i = 0; i < 20; i++) {
#pragma omp task depend(inout : regions_ended)
#pragma omp task
                require(peek(regions_ended) == region);
            }
#pragma omp cancel parallel if (omp_get_thread_num() == canceller % omp_get_num_threads())
#pragma omp barrier
            require(false);
        }
        require_nothing_left_over();
    }
}

static void release_a_successor_after(const int *has_cancelled, int *has_begun)
{
    int region = peek(regions_ended);
#pragma omp task depend(out : has_begun[0])
    {
        bump(*has_begun);
        spin_until(peek(*has_cancelled));
        linger();
    }
#pragma omp task depend(in : has_begun[0])
    require(peek(regions_ended) == region);
#pragma omp taskwait depend(in : has_begun[0])
}

/* The other threads take every summons that there is before the team is cancelled. */
CASE(a_task_that_becomes_ready_in_a_cancelled_region_stays_in_it)
{
    int has_begun = 0, has_cancelled = 0;
#pragma omp parallel num_threads(3)
    {
        if (omp_get_thread_num() == 0) release_a_successor_after(&has_cancelled, &has_begun);
        spin_until(peek(has_begun));
        if (omp_get_thread_num() == 1) {
            for (int i = 0; i < 10; i++) linger();
            bump(has_cancelled);
#pragma omp cancel parallel
        }
    }
    require_nothing_left_over();
}

static omp_event_handle_t late_event;
static int is_fulfilled;

static void *fulfil_late(void *unused)
{
    for (int i = 0; i < 10; i++) linger();
    bump(is_fulfilled);
    omp_fulfill_event(late_event);
    return unused;
}

/* libgomp would discard the task. */
CASE(a_cancelled_region_waits_for_an_event)
{
    pthread_t thread;
    is_fulfilled = 0;
    if (!is_on_weft()) return;
#pragma omp parallel num_threads(1)
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event)
        {
            late_event = event;
            require(pthread_create(&thread, NULL, fulfil_late, NULL) == 0);
        }
#pragma omp cancel parallel
    }
    require(peek(is_fulfilled) && pthread_join(thread, NULL) == 0);
    require_nothing_left_over();
}

/* With a nest lock about, each body runs inside a task of libgomp's, which a cancelled team discards. */
CASE(a_detached_task_runs_though_its_region_is_cancelled_as_it_begins)
{
    omp_nest_lock_t lock;
    if (!is_on_weft()) return;
    omp_init_nest_lock(&lock);
    for (int trial = 0; trial < 300; trial++) {
        int ran = 0;
#pragma omp parallel num_threads(2)
        {
            for (int i = 0; i < 100 && omp_get_thread_num() == 0; i++) {
                omp_event_handle_t event = 0;
#pragma omp task detach(event) if (false)
                {
                    bump(ran);
                    omp_fulfill_event(event);
                }
            }
            while (peek(ran) <= trial % 50) sched_yield();
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
        }
    }
    omp_destroy_nest_lock(&lock);
}
