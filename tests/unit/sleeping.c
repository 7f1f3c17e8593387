/* The system calls that sleeping and waking make. The library's calls of `syscall` come through here. */
#include "support.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>

static atomic_long barriers, threads_woken, sleeps;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
long __real_syscall(long number, long a, long b, long c, long d, long e, long f);
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f);

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    barriers += number == SYS_membarrier && (int)a == MEMBARRIER_CMD_PRIVATE_EXPEDITED;
    sleeps += number == SYS_futex && (int)b == FUTEX_WAIT_PRIVATE;
    long result = __real_syscall(number, a, b, c, d, e, f);
    if (number == SYS_futex && (int)b == FUTEX_WAKE_PRIVATE) threads_woken += result;
    return result;
}
// NOLINTEND(bugprone-reserved-identifier)

static latch entered;

static void block_cpu(void *const *arg)
{
    latch_raise(&entered);
    while (sem_wait(arg[0]) != 0) continue;
}

static weft_kernel block = {.name = "block", .cpu = block_cpu};

static void block_submit(sem_t *gate)
{
    int before = latch_count(&entered);
    sem_init(gate, false, 0);
    assert_ok(weft_task(&block, weft_inout(gate, 1), weft_priority(1)));
    latch_await(&entered, before + 1);
}

START_TEST(many_workers_sleep_without_membarrier)
{
    sem_t gate;
    assert_ok(weft_init(&(weft_config){.workers = 9}));
    block_submit(&gate);
    threads_await_sleep();
    sem_post(&gate);
    assert_ok(weft_shutdown());
    ck_assert_int_ge(sleeps, 7);
    ck_assert_int_eq(barriers, 0);
}
END_TEST

static void *wait_for(void *gate)
{
    assert_ok(weft_wait_on(weft_in((sem_t *)gate, 1)));
    return NULL;
}

START_TEST(the_end_of_a_task_wakes_only_its_waiter)
{
    enum { WAITERS = 12 };
    sem_t gates[WAITERS];
    pthread_t waiters[WAITERS];
    assert_ok(weft_init(&(weft_config){.workers = WAITERS + 2}));
    for (int i = 0; i < WAITERS; i++) block_submit(&gates[i]);
    for (int i = 0; i < WAITERS; i++)
        ck_assert_int_eq(pthread_create(&waiters[i], NULL, wait_for, &gates[i]), 0);
    for (int i = 0; i < WAITERS; i++) {
        threads_await_sleep();
        long before = threads_woken;
        sem_post(&gates[i]);
        pthread_join(waiters[i], NULL);
        ck_assert_int_le(threads_woken - before, 1);
    }
    assert_ok(weft_shutdown());
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sleeping");
    TCase *tcase = suite_add_case(suite, "sleeping");
    tcase_add_test(tcase, many_workers_sleep_without_membarrier);
    tcase_add_test(tcase, the_end_of_a_task_wakes_only_its_waiter);
    return suite;
}
