/* Following each task from submission to finish: for WEFT_CHECK, the stall report and a program's
 * ThreadSanitizer. While any of them is on, every task is recorded and has TASK_WATCHED, so dispatch calls
 * these from paths that it leaves for other flags anyway. */
#ifndef WEFT_CHECK_WATCH_H
#define WEFT_CHECK_WATCH_H

#include "runtime/base/sanitizer.h"
#include "runtime/base/settings.h"
#include "runtime/check/operand.h"
#include "runtime/graph/context.h"
#include "runtime/graph/request.h"

enum watch_state {
    WATCH_WAITING,
    WATCH_ON_WORKER,
    WATCH_ON_DEVICE,
    WATCH_DEFERRED, /* started, and waiting for its event */
    WATCH_RETURNED, /* only its children are left */
};

/* The first group is under the lock of `live_tasks`, and the rest goes with the task. */
struct watch {
    struct watch *older, *newer;
    enum watch_state state;
    int processor;
    uint64_t since; /* of the state, in ns */

    struct task *task;
    struct watch *parent;
    uint64_t number; /* from 1, among all tasks of this run */
    char label[64];  /* a deferred task's */
    uint32_t places; /* to go back to, if it has been steered to the devices */
    bool is_deferred;
    bool shares;           /* it or an ancestor reduces, so its children's bytes may be other tasks' too */
    struct shadow *shadow; /* of its children's bytes */
    struct containment *containment;
    uint64_t children;     /* so far */
    char submitted, inner; /* clocks for the sanitizer: its submission, and all that it has done */
    bool published;
    void *values;
    size_t count;
    struct operand operands[];
};

#define FOR_EACH_OPERAND(name, watch)                                                                    \
    for (const struct operand *(name) = (watch)->operands; (name) != (watch)->operands + (watch)->count; \
         (name)++)

/* All live tasks, oldest first. */
struct live_tasks {
    pthread_mutex_t lock;
    struct watch *oldest, *newest;
    uint64_t submitted, finished;
    uint64_t changed_at; /* when a task last started or finished, or the first of a batch came; in ns */
};

extern INTERNAL struct live_tasks live_tasks;

/* Fixed while the runtime is up. */
extern INTERNAL bool watch_is_on;
/* Whether calls of the API must begin with WATCH_CALL. It holds before the runtime starts, too. */
extern INTERNAL bool watch_intercepts;

/* It may adjust the settings. Also for a forked child, whose parent's tasks it forgets. */
int watch_setup(struct settings *settings);
void watch_stop(void);

/* A device has taken it, and may yet pass it on. */
void watch_reach_device(struct task *task);
/* The task's bytes are on the host. These two may be repeated. If this fails the task, it must not run. */
void watch_start(struct task *task, enum watch_state state, int processor);
/* Checks a task that a worker is about to run, and unless that fails it, has `call(data)` run its body. */
void watch_run(struct task *task, int worker, void (*call)(void *data), void *data);
/* Before its failure, if any, is filed. */
void watch_finish(struct task *task);

/* The waits. `parent` is NULL at the top level. A finding is WEFT_ECHECK, and weft_error() has it. */
int watch_hand_back(struct task *parent);
int watch_hand_back_accesses(struct task *parent, const weft_item *accesses, size_t count);
void watch_drain(struct task *parent);
/* All tasks have been waited for, and these bytes are about to be freed. */
void watch_discard(struct task *parent, const struct shape *shape);

int watch_intercept(void);
/* For a call of the API. It shields the rest of the block, and ends a rehearsal. */
#define WATCH_CALL SHIELD_RESTORE(unlikely(watch_intercepts) ? watch_intercept() : -1)

#endif
