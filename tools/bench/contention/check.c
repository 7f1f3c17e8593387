/* Checks the count on threads whose writes are known. */
#include "contention/hooks.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>

#include "contention/tally.h"

enum { THREADS = 4, WRITES = 100 };

static struct {
    _Alignas(LINE_BYTES) long word;
    long neighbour;
} shared, private[THREADS];

static struct {
    _Alignas(LINE_BYTES) pthread_mutex_t mutex;
} locked = {PTHREAD_MUTEX_INITIALIZER};

static void *writer_main(void *argument)
{
    int number = GPOINTER_TO_INT(argument);
    for (int i = 0; i < WRITES; i++) {
        __atomic_fetch_add(number % 2 ? &shared.word : &shared.neighbour, 1, __ATOMIC_RELAXED);
        __atomic_store_n(&private[number].word, __atomic_load_n(&shared.word, __ATOMIC_RELAXED),
                         __ATOMIC_RELAXED);
        pthread_mutex_lock(&locked.mutex);
        pthread_mutex_unlock(&locked.mutex);
    }
    return NULL;
}

int main(void)
{
    GThread *threads[THREADS];
    recorder_start();
    for (int i = 0; i < THREADS; i++) threads[i] = g_thread_new(NULL, writer_main, GINT_TO_POINTER(i));
    for (int i = 0; i < THREADS; i++) g_thread_join(threads[i]);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    recorder_stop();
    __atomic_fetch_add(&shared.word, 1, __ATOMIC_RELAXED);

    const long all = (long)THREADS * WRITES;
    struct recording recording = recorder_result();
    g_assert_cmpint(recording.membarriers, ==, 1);
    g_autoptr(GArray) lines = lines_tally(&recording, 2);
    g_assert_cmpint(lines->len, ==, 2);

    const struct line *lock = &g_array_index(lines, struct line, 0), *line = lock + 1;
    g_assert_cmphex(lock->address, ==, (uintptr_t)&locked);
    g_assert_cmpint(lock->writes, ==, 2 * all);
    g_assert_cmpint(lock->holds, ==, all);
    g_assert_cmphex(line->address, ==, (uintptr_t)&shared);
    g_assert_cmpint(line->writers, ==, THREADS);
    g_assert_cmpint(line->writes, ==, all);
    g_assert_cmpint(line->others_writes, ==, all - WRITES);
    g_assert_cmpint(line->holds, ==, 0);
    return 0;
}
