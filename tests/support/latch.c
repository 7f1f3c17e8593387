#include "support.h"

#include <unistd.h>

enum { NAP_MICROSECONDS = 200, PATIENCE_NAPS = 30 * 1000000 / NAP_MICROSECONDS };

void latch_raise(latch *l)
{
    atomic_fetch_add(&l->count, 1);
}

int latch_count(latch *l)
{
    return atomic_load(&l->count);
}

void latch_await(latch *l, int count)
{
    for (int naps = 0; latch_count(l) < count; naps++) {
        if (naps == PATIENCE_NAPS) ck_abort_msg("a latch stayed at %d of %d", latch_count(l), count);
        usleep(NAP_MICROSECONDS);
    }
}

void latch_meet(latch *l, int parties)
{
    latch_raise(l);
    latch_await(l, parties);
}
