#include "runtime/workers/heartbeat.h"

enum { REQUESTED = -1, STOPPED = 0, BEATS_PER_REQUEST = 8 };

struct heartbeat heartbeat;

void heartbeat_setup(void)
{
    heartbeat = (struct heartbeat){.count = 1, .beats_left = STOPPED};
}

bool heartbeat_request(void)
{
    int left = load_relaxed(&heartbeat.beats_left);
    while (left != REQUESTED && left <= BEATS_PER_REQUEST / 2)
        if (atomic_compare_exchange_weak(&heartbeat.beats_left, &left,
                                         left == STOPPED ? REQUESTED : BEATS_PER_REQUEST))
            return left == STOPPED;
    return false;
}

bool heartbeat_claim(void)
{
    return atomic_load(&heartbeat.beats_left) == REQUESTED &&
           atomic_compare_exchange_strong(&heartbeat.beats_left, &(int){REQUESTED}, BEATS_PER_REQUEST);
}

bool heartbeat_beat(void)
{
    bool goes_on = atomic_fetch_sub(&heartbeat.beats_left, 1) - 1 != STOPPED;
    atomic_fetch_add(&heartbeat.count, 1);
    return goes_on;
}

void heartbeat_stop(void)
{
    atomic_store(&heartbeat.beats_left, STOPPED);
    atomic_fetch_add(&heartbeat.count, 1);
}
