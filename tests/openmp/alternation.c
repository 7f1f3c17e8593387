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

static void start_a_smaller_region_in_a_target(void)
{
#pragma omp target
#pragma omp parallel num_threads(3)
    linger();
}

/* On the host, a target region has a pool of its own. */
CASE(threadprivate_variables_stay_after_a_target_region)
{
    void (*body)(void) = do_nothing;
    require(run_on_borrowed_threads(body) == 0);
#pragma omp parallel
    own_number = 1 + omp_get_thread_num();
    start_a_smaller_region_in_a_target();
    for (int i = 0; i < BLOCKS; i++) weft_task(&body_kernel, weft_value(body));
    require(weft_wait() == 0);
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
#pragma omp taskloop nogroup
    for (int i = 0; i < 10; i++) count++;
    require(count == 22); /* outside a team, libgomp runs tasks at once */
#pragma omp barrier
}

CASE(a_task_is_a_team_of_one)
{
    require(run_on_borrowed_threads(use_orphaned_constructs) == 0);
}

static int full_size;

static void start_a_region(void)
{
    int count = 0;
#pragma omp parallel num_threads(3)
    bump(count);
    require(count == 3);
#pragma omp parallel
    bump(count);
    require(count == 3 + full_size);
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
    int levels = omp_get_max_active_levels();
    full_size = omp_get_max_threads();
    if (!borrowed_runs) require(run_on_borrowed_threads(start_a_region) == 0);
    require(omp_get_max_active_levels() == levels);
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

static void call_cpu(void *const *arg)
{
    linger(); /* so that it never runs inside its submission */
    (*(void (*const *)(void))arg[0])();
}

static weft_kernel call = {.name = "call", .cpu = call_cpu};

static void run_call(void (*body)(void))
{
    weft_task(&call, weft_value(body));
}

static int arrived;

static void meet_the_other_workers(void)
{
    bump(arrived);
    spin_until(peek(arrived) == weft_worker_count());
}

CASE(every_worker_takes_part_whatever_the_teams_size)
{
    for (int step = 0; step < 10; step++) {
        arrived = 0;
        team_mark();
        for (int i = 0; i < weft_worker_count(); i++) run_call(meet_the_other_workers);
        require(weft_wait() == 0);
    }
}

static int awaited_has_begun, late_has_begun, has_followed;

static void await_the_late_task(void)
{
    bump(awaited_has_begun);
    spin_until(peek(late_has_begun));
}

static void await_the_follower(void)
{
    bump(late_has_begun);
    spin_until(peek(has_followed));
}

static void follow(void)
{
    bump(has_followed);
}

static void *submit_late(void *unused)
{
    spin_until(peek(awaited_has_begun));
    run_call(await_the_follower);
    spin_until(peek(late_has_begun));
    for (int i = 0; i < 5; i++) linger();
    run_call(follow);
    return unused;
}

CASE(workers_return_while_a_borrowed_thread_finishes_another_threads_task)
{
    if (weft_worker_count() < 3) return; /* none would be left for the follower */
    for (int step = 0; step < 20; step++) {
        pthread_t thread;
        awaited_has_begun = late_has_begun = has_followed = 0;
        require(pthread_create(&thread, NULL, submit_late, NULL) == 0);
        require(run_on_borrowed_threads(do_nothing) == 0);
        run_call(await_the_late_task);
        require(weft_wait() == 0);
        require(pthread_join(thread, NULL) == 0 && weft_wait() == 0 && has_followed);
    }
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

CASE(a_wait_does_not_bring_back_threads_that_were_ended_for_a_fork)
{
    int status;
    require(run_on_borrowed_threads(do_nothing) == 0);
    team_mark();
    require(omp_pause_resource_all(omp_pause_soft) == 0);
    for (int i = 0; i < BLOCKS; i++) run_call(do_nothing);
    require(weft_wait() == 0);
    pid_t child = fork();
    if (child == 0) {
        team_mark();
        _exit(EXIT_SUCCESS);
    }
    require(waitpid(child, &status, 0) == child && status == 0);
}
