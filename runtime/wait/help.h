/* The loop of a thread that waits: run a task if it may, else spin, else sleep. */
#ifndef WEFT_WAIT_HELP_H
#define WEFT_WAIT_HELP_H

#include "runtime/base/spin.h"
#include "runtime/exec/submit_context.h"

struct waiter {
    struct submit_context *here;
    bool (*is_over)(struct waiter *waiter);
    /* Has the waiters' wakeup rung when the wait may be over. False if it may be already. */
    bool (*watch)(struct waiter *waiter);
    /* If set, it runs only the tasks that this has given its submitter's mark, and their descendants. It is
     * called with the seat taken and the context held: at first, and whenever `is_marked` has been cleared or
     * another thread has used the same mark. */
    void (*mark)(struct waiter *waiter);
    bool is_marked;
    /* If not 0, it leaves alone other threads' tasks of this order and later, unless they may have a token.
     */
    uint64_t end_order;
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
    /* The thread's own, from before the wait. */
    int cancellation;
    float_mode float_mode;
};

/* False if it gave up. */
bool help_until_over(struct waiter *waiter);

#endif
