/* What a thread may run and when. Most of these hang if it runs the wrong task. */
#include "cases.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>

static void meet(int *arrived, int size)
{
    for (int step = 1; step <= 2; step++) {
        bump(*arrived);
        spin_until(peek(*arrived) >= step * size);
    }
}

/* With a size of 0 they are brief, and do not meet. */
static void spawn_attendees(int *arrived, int count, int size)
{
    for (int i = 0; i < count; i++) {
#pragma omp task depend(in : arrived[0])
        meet(arrived, size);
    }
}

CASE(a_teams_worth_of_tasks_meet_at_their_own_barrier)
{
    int arrived[4] = {0}, size = omp_get_max_threads();
#pragma omp parallel
    {
#pragma omp single
        spawn_attendees(&arrived[0], size, size);
#pragma omp single nowait
        {
            spawn_attendees(&arrived[1], size, size);
#pragma omp taskwait
#pragma omp taskloop grainsize(1)
            for (int i = 0; i < size; i++) meet(&arrived[2], size);
            spawn_attendees(&arrived[3], size, size);
        }
    }
    for (int i = 0; i < 4; i++) require(arrived[i] == 2 * size);
}

CASE_IN_SINGLE(they_meet_though_their_function_has_always_been_brief)
{
    int arrived = 0, size = omp_get_num_threads();
    for (int is_held_back = 0; is_held_back < 2; is_held_back++) {
        spawn_attendees(&arrived, 3000, 0);
#pragma omp taskwait
        arrived = 0;
        if (is_held_back) {
#pragma omp task depend(out : arrived)
            linger();
        }
        spawn_attendees(&arrived, size, size);
#pragma omp taskwait
        require(arrived == 2 * size);
    }
}

static void spawn_parents_in_a_task(int *arrived, int count, int size)
{
#pragma omp taskgroup
#pragma omp task
    for (int i = 0; i < count; i++) {
#pragma omp task
        {
#pragma omp task
            bump(arrived[1]);
#pragma omp taskwait
            meet(arrived, size);
        }
    }
}

/* That is nesting, and no recursion. The other threads come only when the tasks are there. */
CASE(they_meet_though_they_have_a_parent_and_children)
{
    int brief[2] = {0}, arrived[2] = {0}, size = omp_get_max_threads();
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0) {
            spawn_parents_in_a_task(brief, 3000, 0);
            spawn_parents_in_a_task(arrived, size, size);
        }
        spin_until(peek(arrived[0]));
    }
    require(arrived[0] == 2 * size && arrived[1] == size);
}

CASE(the_creator_may_be_one_of_those_that_meet)
{
    int arrived = 0;
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
#pragma omp task if (false)
        spawn_attendees(&arrived, omp_get_num_threads() - 1, omp_get_num_threads());
        meet(&arrived, omp_get_num_threads());
    }
    require(arrived == 2 * omp_get_max_threads());
}

/* The attendees become ready while their parent sleeps, just as another thread has begun to look for work. */
static void await_held_back_attendees(void)
{
    int arrived = 0, step = 0;
#pragma omp task depend(out : arrived) shared(step)
    {
        bump(step);
        spin_until(peek(step) == 3);
        for (int i = 0; i < 3; i++) linger();
        bump(step);
        while (peek(step) < 5) sched_yield();
    }
#pragma omp task shared(step)
    {
        bump(step);
        while (peek(step) < 4) sched_yield();
        bump(step);
    }
    spawn_attendees(&arrived, 3, 3);
    spin_until(peek(step) == 2);
    bump(step);
#pragma omp taskwait
    require(arrived == 6);
}

CASE(a_sleeping_parent_is_woken_to_be_one_of_those_that_meet)
{
    for (int i = 0; i < 20; i++) {
#pragma omp parallel num_threads(3)
#pragma omp single
#pragma omp task
        await_held_back_attendees();
    }
}

static void spawn_spinner(int *flag)
{
#pragma omp task
    {
        spin_until(peek(*flag));
        bump(*flag);
    }
}

CASE(taskwait_does_not_wait_for_grandchildren)
{
    int flag = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task
        spawn_spinner(&flag);
#pragma omp task if (false)
        spawn_spinner(&flag);
#pragma omp taskwait
        bump(flag);
    }
    require(flag == 3);
}

CASE(a_successor_does_not_wait_for_its_predecessors_children)
{
    int flag = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : flag)
        spawn_spinner(&flag);
#pragma omp task depend(in : flag) if (false)
        bump(flag);
    }
    require(flag == 2);
}

CASE(a_wait_for_some_children_leaves_the_others)
{
    int flag = 0, x = 0;
#pragma omp parallel num_threads(1)
    {
        spawn_spinner(&flag);
#pragma omp taskgroup
#pragma omp task
        x++;
#pragma omp task depend(out : x)
        x++;
#pragma omp taskwait depend(in : x)
        bump(flag);
    }
    require(flag == 2 && x == 2);
}

/* A consumer, say, that runs until its producer is done. No other thread is free to take it. */
CASE(creating_many_tasks_does_not_run_an_earlier_one)
{
    int flag = 0, count = 0;
#pragma omp parallel num_threads(omp_get_max_threads() > 1 ? 2 : 1)
    {
        if (omp_get_thread_num() == 0) {
            spawn_spinner(&flag);
            for (int i = 0; i < 1500; i++) {
#pragma omp task
                {
                    for (int step = 0; step < 1000; step++) bump(count);
                }
            }
            bump(flag);
        }
        spin_until(peek(flag));
    }
    require(flag == 2 && count == 1500 * 1000);
}

CASE(the_start_of_a_single_construct_runs_no_task)
{
    int flag = 0;
#pragma omp parallel
    {
        int copied = 0;
        spawn_spinner(&flag);
#pragma omp single copyprivate(copied)
        copied = bump(flag);
        require(copied == 1);
    }
    require(flag == 1 + omp_get_max_threads());
}

/* The nodes of a tree are numbered as in a heap. */
static unsigned node_on_thread;
#pragma omp threadprivate(node_on_thread)

static void descend(unsigned node)
{
    unsigned below = node_on_thread, ancestor = node;
    while (ancestor > below) ancestor /= 2;
    require(ancestor == below);
    node_on_thread = node;
    if (node >= 256) {
        if (node % 8 == 0) linger();
    } else {
#pragma omp taskgroup
        {
#pragma omp task depend(out : node)
            descend(2 * node);
#pragma omp task
            descend(2 * node + 1);
#pragma omp taskyield
            if (node % 3 == 0) {
#pragma omp taskwait
            } else if (node % 3 == 1) {
#pragma omp taskwait depend(in : node)
            }
        }
    }
    node_on_thread = below;
}

CASE_IN_SINGLE(a_waiting_task_runs_only_its_descendants)
{
#pragma omp task
    descend(1);
}

/* Each generation needs much of a stack for a moment, as it would have under libgomp. */
__attribute__((noinline)) static int use_stack(void)
{
    volatile char block[1 << 20];
    for (size_t i = 0; i < sizeof block; i += 1 << 17) block[i] = 1;
    return block[0];
}

static void spawn_hungry_chain(int left, int *count)
{
    volatile char frame[1024];
    frame[0] = (char)use_stack();
    *count += frame[0];
    if (left == 1) return;
#pragma omp task
    spawn_hungry_chain(left - 1, count);
    frame[0] = 0;
}

CASE(running_children_at_once_leaves_them_most_of_the_stack)
{
    int count = 0;
#pragma omp parallel num_threads(1)
    spawn_hungry_chain(10000, &count);
    require(count == 10000);
}

/* Each task stands for a buffer or a file, which its creator takes and it gives back. */
CASE_IN_SINGLE(a_creator_gets_only_so_far_ahead)
{
    int most = 66 * omp_get_num_threads(), done = 0;
    for (int i = 1; i <= 2 * most; i++) {
#pragma omp task shared(done)
        usleep(30), bump(done);
        require(i - peek(done) <= most);
    }
#pragma omp taskwait
}

/* Tasks that wait for others do not count. These are too long for their creator to want to catch up. */
CASE_IN_SINGLE(a_creator_gets_past_a_long_chain)
{
    int flag = 0, chain = 0;
    for (int i = 0; i < 300; i++) {
#pragma omp task shared(flag, chain) depend(inout : chain)
        {
            spin_until(peek(flag));
            usleep(30);
            chain++;
        }
    }
    bump(flag);
#pragma omp taskwait
    require(chain == 300);
}

static void chain_descend(int levels)
{
    if (levels == 0) return;
#pragma omp task
    chain_descend(levels - 1);
#pragma omp taskwait
}

static void *descend_in_a_team(void *unused)
{
    errno = 0;
#pragma omp parallel num_threads(1)
    chain_descend(is_on_weft() ? 60 : 10);
    require(errno == 0);
    return unused;
}

CASE(the_first_tasks_may_be_on_a_small_stack)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 << 10);
    require(pthread_create(&thread, &attributes, descend_in_a_team, NULL) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}
