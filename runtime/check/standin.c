#include "runtime/check/standin.h"

#include "runtime/base/eventcount.h"
#include "runtime/workers/signals.h"
#include "runtime/workers/thread.h"
#include <stdlib.h>

/* A thread's next task seems to follow all that its last one did, so this many others come between them. */
enum { RESTING = 64, MOST = 512 };

struct standin {
    struct standin *next;
    pthread_t thread;
    void (*fn)(void *data); /* NULL to end */
    void *data;
    atomic_bool busy; /* publishes the call, and then its end */
    struct eventcount called, done;
};

static struct {
    pthread_mutex_t lock;
    struct standin *first, *last;
    size_t resting, count;
} pool;

void standins_setup(void)
{
    pool = (__typeof__(pool)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void await_busy(struct standin *standin, struct eventcount *wakeup, bool busy)
{
    while (atomic_load(&standin->busy) != busy) {
        unsigned token = eventcount_prepare(wakeup);
        if (atomic_load(&standin->busy) != busy) eventcount_wait(wakeup, token, NO_TIMEOUT);
    }
}

static void set_busy(struct standin *standin, struct eventcount *wakeup, bool busy)
{
    atomic_store(&standin->busy, busy);
    eventcount_notify(wakeup);
}

static void *standin_main(void *data)
{
    struct standin *self = data;
    signals_block();
    for (;;) {
        await_busy(self, &self->called, true);
        if (!self->fn) return NULL;
        signals_admit();
        self->fn(self->data);
        signals_block();
        set_busy(self, &self->done, false);
    }
}

/* Under the lock. */
static struct standin *take(void)
{
    struct standin *standin = pool.resting < RESTING && pool.count < MOST ? calloc(1, sizeof *standin) : NULL;
    if (standin && thread_start(&standin->thread, "task", (int)pool.count, standin_main, standin) == 0) {
        pool.count++;
        return standin;
    }
    free(standin);
    if (!(standin = pool.first)) return NULL;
    pool.first = standin->next;
    pool.resting--;
    return standin;
}

void standin_call(void (*fn)(void *data), void *data)
{
    pthread_mutex_lock(&pool.lock);
    struct standin *standin = take();
    pthread_mutex_unlock(&pool.lock);
    if (!standin) {
        fn(data);
        return;
    }
    standin->fn = fn;
    standin->data = data;
    set_busy(standin, &standin->called, true);
    await_busy(standin, &standin->done, false);

    pthread_mutex_lock(&pool.lock);
    standin->next = NULL;
    *(pool.first ? &pool.last->next : &pool.first) = standin;
    pool.last = standin;
    pool.resting++;
    pthread_mutex_unlock(&pool.lock);
}

void standins_stop(void)
{
    for (struct standin *standin; (standin = pool.first); free(standin)) {
        pool.first = standin->next;
        standin->fn = NULL;
        set_busy(standin, &standin->called, true);
        thread_join(standin->thread);
    }
}
