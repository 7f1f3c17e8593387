#include "support.h"

#include <unistd.h>

enum { FIRST_NAP_US = 200, HANG_US = 100 * 1000000 };

void latch_raise(latch *l)
{
    atomic_fetch_add(&l->count, 1);
}

int latch_count(latch *l)
{
    return atomic_load(&l->count);
}

/* The naps grow, so that threads_await_sleep soon finds a waiting thread asleep for long enough. */
void latch_await(latch *l, int count)
{
    for (useconds_t napped = 0, nap; latch_count(l) < count; napped += nap) {
        if (napped > HANG_US) ck_abort_msg("a latch stayed at %d of %d", latch_count(l), count);
        nap = FIRST_NAP_US + napped / 16;
        usleep(nap);
    }
}

void latch_meet(latch *l, int parties)
{
    latch_raise(l);
    latch_await(l, parties);
}
