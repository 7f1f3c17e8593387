/* Weft's own tasks between OpenMP's loops, where a wait borrows the team's threads. */
#include "cases.h"

#include <pthread.h>
#include <sys/wait.h>
#include <weft.h>

enum { BLOCKS = 16, STEPS = 200 };

static __thread bool is_team_thread;
static int borrowed_runs;

static void team_mark(void)
{
#pragma omp parallel
    if (omp_get_thread_num() > 0) is_team_thread = true;
}

static void body_cpu(void *const *arg)
{
    linger();
    if (!is_team_thread) return;
    bump(borrowed_runs);
    (*(void (*const *)(void))arg[0])();
}

static weft_kernel body_kernel = {.name = "body", .cpu = body_cpu};

/* Runs `body` in tasks on the team's threads. Returns what the last wait did. */
static int run_on_borrowed_threads(void (*body)(void))
{
    int status = 0;
    for (borrowed_runs = 0; !borrowed_runs; status = weft_wait()) {
        require(status == 0);
        team_mark();
        for (int i = 0; i < BLOCKS; i++) weft_task(&body_kernel, weft_value(body));
    }
    return status;
}

static void do_nothing(void)
{
}

static void triple_cpu(void *const *arg)
{
    *(unsigned *)arg[0] *= 3;
}

static weft_kernel triple = {.name = "triple", .cpu = triple_cpu};

static void *alternate(void *unused)
{
    unsigned cells[BLOCKS] = {0}, expected = 0;
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for
        for (int i = 0; i < BLOCKS; i++) cells[i]++;
        for (int i = 0; i < BLOCKS; i++) weft_task(&triple, weft_inout(&cells[i], 1));
        require(weft_wait() == 0);
        expected = (expected + 1) * 3;
    }
    for (int i = 0; i < BLOCKS; i++) require(cells[i] == expected);
    return unused;
}

CASE(loops_and_tasks_see_each_others_results)
{
    alternate(NULL);
}

CASE(several_threads_alternate_at_once)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) require(pthread_create(&threads[i], NULL, alternate, NULL) == 0);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static int own_number;
#pragma omp threadprivate(own_number)

CASE(threadprivate_variables_stay)
{
#pragma omp parallel
    own_number = 1 + omp_get_thread_num();
    require(run_on_borrowed_threads(do_nothing) == 0);
#pragma omp parallel
    require(own_number == 1 + omp_get_thread_num());
}

static void use_orphaned_constructs(void)
{
    static __thread int count;
    count = 0;
    require(omp_get_thread_num() == 0 && omp_get_num_threads() == 1);
#pragma omp for
    for (int i = 0; i < 10; i++) count++;
#pragma omp single
    count++;
#pragma omp task
    count++;
#pragma omp barrier
    require(count == 12);
}

CASE(a_task_is_a_team_of_one)
{
    require(run_on_borrowed_threads(use_orphaned_constructs) == 0);
}

static void start_a_region(void)
{
    int count = 0;
#pragma omp parallel num_threads(3)
    bump(count);
    require(count == 3);
}

static void *expect_no_loans(void *unused)
{
    void (*body)(void) = abort;
    for (int step = 0; step < 10; step++) {
        team_mark();
        for (int i = 0; i < BLOCKS; i++) weft_task(&body_kernel, weft_value(body));
        require(weft_wait() == 0);
    }
    return unused;
}

CASE(a_region_in_a_task_has_its_threads_and_ends_the_loans)
{
    if (!borrowed_runs) require(run_on_borrowed_threads(start_a_region) == 0);
    require(omp_get_max_active_levels() == 1);
    expect_no_loans(NULL);
}

static void end_thread(void)
{
    pthread_exit(NULL);
}

CASE(a_task_that_ends_its_thread_fails_and_the_team_goes_on)
{
    require(run_on_borrowed_threads(end_thread) != 0);
    alternate(NULL);
}

static void flag_cpu(void *const *arg)
{
    linger();
    bump(**(int *const *)arg[0]);
}

static weft_kernel flag = {.name = "flag", .cpu = flag_cpu};

CASE(workers_take_up_tasks_that_nobody_waits_for)
{
    int count = 0, *address = &count;
    require(run_on_borrowed_threads(do_nothing) == 0);
    for (int i = 0; i < BLOCKS; i++) weft_task(&flag, weft_value(address));
    spin_until(peek(count) == BLOCKS);
    require(weft_wait() == 0);
}

CASE(each_thread_of_a_team_may_wait)
{
    require(run_on_borrowed_threads(do_nothing) == 0);
#pragma omp parallel
    {
        unsigned cell = 1;
        for (int i = 0; i < 4; i++) weft_task(&triple, weft_inout(&cell, 1));
        require(weft_wait() == 0 && cell == 81);
    }
}

CASE(threads_with_less_stack_than_the_waiter_are_not_used)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)256 << 20);
    require(pthread_create(&thread, &attributes, expect_no_loans, NULL) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

/* libgomp hangs in a region that a forked child starts. */
CASE(a_forked_child_borrows_nothing)
{
    int count = 0, *address = &count, status;
    require(run_on_borrowed_threads(do_nothing) == 0);
    team_mark();
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < BLOCKS; i++) weft_task(&flag, weft_value(address));
        _exit(weft_wait() != 0 || count != BLOCKS);
    }
    require(waitpid(child, &status, 0) == child && status == 0);
}
