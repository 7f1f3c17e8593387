/* Logs what the hooks see, for tally.c to add up afterwards. */
#ifndef CONTENTION_RECORDER_H
#define CONTENTION_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct write {
    uintptr_t address, site; /* the site is a return address */
    uint32_t thread;
    uint32_t held_ns; /* not 0 if the write releases a lock */
};

struct recording {
    struct write *writes;
    size_t write_count;
    long membarriers, sleeps;
    long wake_calls, woken, most_woken; /* of the futex wakes that found a sleeper */
    long waits, wake_ups_in_waits;
};

void recorder_start(void);
void recorder_stop(void);

/* Only once every thread that wrote has been joined. It lasts until the next start. */
struct recording recorder_result(void);

/* Brackets a wait of an application thread. */
void recorder_wait_begin(void);
void recorder_wait_end(void);

/* Whether the address lies in memory that was allocated for task records since recorder_forget_tasks. */
bool recorder_is_task(uintptr_t address);
void recorder_forget_tasks(void);

#endif
