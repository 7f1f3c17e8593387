/* What belongs to a thread, and what belongs to a task. */
#include "cases.h"

#include <pthread.h>

static int own_number, own_count;
#pragma omp threadprivate(own_number, own_count)

static void visit(int depth, const pthread_t *threads)
{
    int number = omp_get_thread_num();
    require(number == own_number && pthread_equal(threads[number], pthread_self()));
    require(omp_get_level() == 1 && omp_get_num_threads() == omp_get_max_threads());
    own_count++;
    for (int i = 0; i < 4 && depth; i++) {
#pragma omp task
        visit(depth - 1, threads);
    }
#pragma omp taskwait
    require(omp_get_thread_num() == number && own_number == number);
}

CASE(a_task_stays_on_one_thread_of_its_team)
{
    pthread_t threads[omp_get_max_threads()];
    int count = 0;
#pragma omp parallel reduction(+ : count)
    {
        own_count = 0;
        threads[own_number = omp_get_thread_num()] = pthread_self();
#pragma omp barrier
#pragma omp single
        visit(5, threads);
        count += own_count;
    }
    require(count == 1365);
}

static void settings_set(int key)
{
    omp_set_num_threads(key);
    omp_set_dynamic(key % 2);
    omp_set_max_active_levels(key % 5 + 1);
    omp_set_default_device(key);
    omp_set_schedule(key % 2 ? omp_sched_guided : omp_sched_dynamic, key);
}

static bool settings_are(int key)
{
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    return omp_get_max_threads() == key && omp_get_dynamic() == key % 2 &&
           omp_get_max_active_levels() == key % 5 + 1 && omp_get_default_device() == key &&
           kind == (key % 2 ? omp_sched_guided : omp_sched_dynamic) && chunk == key;
}

static void inherit(int key, int depth)
{
    require(settings_are(key));
    for (int i = 1; i <= 3 && depth; i++) {
#pragma omp task if (i != 2)
        inherit(key, depth - 1);
        require(settings_are(key));
        settings_set(key += i);
    }
#pragma omp taskwait
    require(settings_are(key));
}

CASE(each_task_has_its_own_settings)
{
    int size = omp_get_max_threads();
    settings_set(40);
#pragma omp parallel num_threads(size)
    {
#pragma omp single
        {
#pragma omp task
            inherit(40, 4);
#pragma omp task
            require(settings_are(40));
        }
        require(settings_are(40));
        inherit(40, 2);
        settings_set(50 + omp_get_thread_num());
#pragma omp task
        settings_set(9);
#pragma omp barrier
        require(settings_are(50 + omp_get_thread_num()));
    }
    require(settings_are(40));
    omp_set_num_threads(size);
}

CASE_IN_SINGLE(a_region_in_a_task_follows_the_tasks_settings)
{
    for (int size = 1; size <= 3; size++) {
#pragma omp task
        {
            omp_set_max_active_levels(2);
            omp_set_num_threads(size);
#pragma omp task
#pragma omp parallel
            require(omp_get_num_threads() == size && omp_get_level() == 2);
        }
    }
}

static void hold_against_children(omp_nest_lock_t *lock)
{
    omp_set_nest_lock(lock);
    require(omp_test_nest_lock(lock) == 2);
    for (int i = 0; i < 4; i++) {
#pragma omp task if (i % 2)
        require(omp_test_nest_lock(lock) == 0);
    }
#pragma omp taskwait
    require(omp_test_nest_lock(lock) == 3);
    for (int i = 0; i < 3; i++) omp_unset_nest_lock(lock);
}

CASE_IN_SINGLE(a_nest_lock_belongs_to_a_task)
{
    for (int i = 0; i < 4; i++) {
#pragma omp task
        {
            omp_nest_lock_t lock;
            omp_init_nest_lock(&lock);
            hold_against_children(&lock);
#pragma omp task shared(lock)
            hold_against_children(&lock);
#pragma omp taskwait
            omp_destroy_nest_lock(&lock);
        }
    }
}

CASE(locks_and_critical_sections_exclude_tasks)
{
    int counts[2] = {0};
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 500; i++) {
#pragma omp task
        {
            while (!omp_test_lock(&lock)) {
#pragma omp taskyield
                usleep(1);
            }
            counts[0]++;
            omp_unset_lock(&lock);
#pragma omp critical
            counts[1]++;
        }
    }
    omp_destroy_lock(&lock);
    require(counts[0] == 500 && counts[1] == 500);
}
