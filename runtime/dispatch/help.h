/* The loop of a thread that waits: run a task if it may, else spin, else sleep. */
#ifndef WEFT_DISPATCH_HELP_H
#define WEFT_DISPATCH_HELP_H

#include "runtime/base/spin.h"
#include "runtime/dispatch/station.h"

struct waiter {
    struct station *station;
    bool (*is_over)(struct waiter *waiter);
    /* Has the waiters' bell rung when the wait may be over. False if it may be already. */
    bool (*watch)(struct waiter *waiter);
    /* Runs only the tasks with this bit in `wanted`, and their descendants; with 0, all of its context. */
    uint32_t mark;
    /* One of those commutes, so it also runs the others that do: any of them may have the token. */
    bool needs_token;
    /* It leaves other threads' tasks alone, for it may hold a lock that they take. */
    bool only_own;
    /* It has more to submit, and a long task would keep it from that. */
    bool prefers_short;
    /* It is in no hurry, so while another thread has the seat it neither spins nor asks to be woken. */
    bool can_nap;
    /* If set, it runs only short tasks, and gives up after being idle this long. */
    int64_t patience_ns;
    /* If set, it never sleeps for longer. */
    int64_t timeout_ns;

    struct spin spin;
    weft_filter filter;
    bool only_short;
};

/* False if it gave up. */
bool help_until_over(struct waiter *waiter);

#endif
