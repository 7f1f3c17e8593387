/* Teams that nest, run at the same time, change their size, or meet a fork. */
#include "cases.h"

#include <pthread.h>
#include <sys/wait.h>

/* Most of these tasks run in the barrier that ends their region, and create others there. */
static void spawn_tree(int depth, int level, int size, int *count)
{
    require(omp_get_level() == level && omp_get_num_threads() == size && !omp_in_final());
    bump(*count);
    for (int i = 0; i < 2 && depth; i++) {
#pragma omp task
        spawn_tree(depth - 1, level, size, count);
    }
    if (depth == 2) {
#pragma omp taskwait
    }
}

static void run_team(int size)
{
    int count = 0, level = omp_get_level() + 1;
    long sum = 0;
#pragma omp parallel num_threads(size) reduction(task, + : sum)
    {
        spawn_tree(4, level, size, &count);
#pragma omp task in_reduction(+ : sum)
        sum++;
    }
    require(count == 31 * size && sum == size);
#pragma omp parallel num_threads(size)
    spawn_tree(4, level, size, &count);
    require(count == 62 * size);
}

CASE(teams_grow_and_shrink)
{
    static const int sizes[] = {2, 1, 5, 3, 20, 2};
    for (int i = 0; i < 6; i++) run_team(sizes[i]);
}

CASE(a_team_nests_in_implicit_tasks)
{
    int count = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel
    {
        spawn_tree(2, 1, omp_get_num_threads(), &count);
        if (omp_get_thread_num() < 3) run_team(omp_get_thread_num() + 1);
    }
    require(count == 7 * omp_get_max_threads());
}

CASE_IN_SINGLE(a_team_nests_in_explicit_tasks)
{
    omp_set_max_active_levels(2);
    for (int i = 0; i < 6; i++) {
#pragma omp task final(i % 2)
        {
            run_team(1 + i % 3);
            require(omp_in_final() == i % 2);
        }
    }
}

static void *run_teams(void *unused)
{
    for (int i = 0; i < 8; i++) run_team(1 + (i + omp_get_max_threads()) % 4);
    return unused;
}

CASE(several_threads_start_teams_at_once)
{
    pthread_t threads[3];
    run_team(2);
    for (int i = 0; i < 3; i++) require(pthread_create(&threads[i], NULL, run_teams, NULL) == 0);
    run_teams(NULL);
    for (int i = 0; i < 3; i++) require(pthread_join(threads[i], NULL) == 0);
}

CASE_IN_SINGLE(a_task_starts_a_thread_that_starts_teams)
{
#pragma omp task
    {
        pthread_t thread;
        require(pthread_create(&thread, NULL, run_teams, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
}

static void *run_second_team(void *step)
{
    spin_until(peek(*(int *)step) == 1);
    run_team(3);
    bump(*(int *)step);
    spin_until(peek(*(int *)step) == 3);
    run_team(3);
    return NULL;
}

/* The first team has no tasks, so only the last regions can show in Weft's summary. */
CASE(threads_that_were_left_to_libgomp_are_served_later)
{
    pthread_t thread;
    int step = 0;
    require(pthread_create(&thread, NULL, run_second_team, &step) == 0);
#pragma omp parallel
#pragma omp single
    {
        bump(step);
        spin_until(peek(step) == 2);
    }
    bump(step);
    require(pthread_join(thread, NULL) == 0);
}

CASE(tasks_outside_any_team_and_teams_inside_those)
{
    int count = 0;
#pragma omp taskgroup
    spawn_tree(3, 0, 1, &count);
    require(count == 15);
#pragma omp task
    run_team(omp_get_max_threads());
#pragma omp taskwait
#pragma omp teams num_teams(2)
#pragma omp parallel num_threads(1)
    spawn_tree(3, 1, 1, &count);
    require(count == 45);
}

CASE(libgomp_may_end_its_threads_between_regions)
{
    run_team(omp_get_max_threads());
    require(omp_pause_resource_all(omp_pause_soft) == 0);
    run_team(omp_get_max_threads());
}

static void require_success(pid_t child)
{
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* libgomp's threads do not survive a fork, so they are ended first. */
CASE(a_forked_child_starts_teams_of_its_own)
{
    run_team(omp_get_max_threads());
    require(omp_pause_resource_all(omp_pause_soft) == 0);
    pid_t child = fork();
    run_team(omp_get_max_threads());
    if (child == 0) _exit(EXIT_SUCCESS);
    require_success(child);
}

CASE_IN_SINGLE(a_task_forks_to_run_a_command)
{
    for (int i = 0; i < 3; i++) {
#pragma omp task
        {
            pid_t child = fork();
            if (child == 0) _exit(execlp("true", "true", NULL));
            require_success(child);
        }
    }
}

CASE(a_team_of_one_goes_on_in_both_processes)
{
    int count = 0;
    pid_t child = -1;
#pragma omp parallel num_threads(1)
    {
        spawn_tree(3, 1, 1, &count);
#pragma omp task
        {
            child = fork();
            spawn_tree(4, 1, 1, &count);
        }
        spawn_tree(3, 1, 1, &count);
    }
    require(count == 61);
    run_team(1);
    if (child == 0) _exit(EXIT_SUCCESS);
    require_success(child);
}

CASE_IN_SINGLE(a_task_ends_the_process)
{
    static int ran;
    for (int i = 0; i < 200; i++) {
#pragma omp task depend(inout : ran)
        if (bump(ran) == 100) exit(EXIT_SUCCESS);
    }
#pragma omp taskwait
    require(false);
}
