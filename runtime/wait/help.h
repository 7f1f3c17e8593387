/* The loop of a thread that waits: run a task if it may, else spin, else sleep. */
#ifndef WEFT_WAIT_HELP_H
#define WEFT_WAIT_HELP_H

#include "runtime/exec/borrowing.h"
#include "runtime/exec/submit_context.h"
#include "runtime/wait/marks.h"

struct waiter {
    struct submit_context *here;
    bool (*is_over)(struct waiter *waiter);
    /* The task whose end wakes it. A record lasts as long as its context, so it can be watched unlocked.
     * A task's body may have none, if whoever ends its wait notifies its slot's `parent_wakeup`. */
    struct task *target;
    task_ref target_ref;
    /* If set, it chooses the target before each sleep, and returns false if the wait may be over. */
    bool (*choose_target)(struct waiter *waiter);

    /* If set, it runs only these tasks, what they depend on, and the descendants of both. */
    const struct selection *selection;
    /* If not 0, it leaves alone other threads' tasks of this order and later, unless they may have a token.
     */
    uint64_t end_order;
    /* It leaves other threads' tasks alone, for it may hold a lock that they take. */
    bool only_own;
    /* It has more to submit, and a long task would keep it from that. */
    bool prefers_brief;
    /* If set, it runs only brief tasks, and gives up after being idle this long. */
    int64_t patience_ns;
    /* If set, it never sleeps for longer. */
    int64_t timeout_ns;

    struct marks marks; /* of the selection */
    struct spin spin;
    struct borrowing borrowing;
    uint64_t idle_since; /* or 0 */
    weft_filter filter;
    bool only_brief;
    bool has_turn; /* it was woken to look for work, and must see that the next candidate is */
    /* The thread's own, from before the wait. */
    int cancellation;
    float_mode float_mode;
};

/* False if it gave up. */
bool help_until_over(struct waiter *waiter);

#endif
