/* Whether a submitter's small tasks are worth sharing with other workers.
 *
 * That depends on the machine, on the data that would follow the tasks from core to core, and on locks inside
 * the kernels, so no threshold can tell. The submitter tries both ways and keeps the faster. */
#ifndef WEFT_SCHEDULER_SHARING_H
#define WEFT_SCHEDULER_SHARING_H

#include <weft/scheduler.h>

enum { SHARING_EPOCH = 384 };

/* All zeros is the start. */
struct sharing {
    uint32_t depth;
    uint32_t submitted, small; /* short tasks in this epoch, and the small ones among them */
    bool solo;                 /* short tasks run in the submitter */
    uint8_t epochs;            /* in this manner, up to a few */
    bool on_trial;
    size_t began_with; /* tasks outstanding */
    int64_t began_at, next_trial_at;
    int64_t last_ns, settled_ns; /* for an epoch's worth of finished tasks */
};

/* Counts a short task. Returns whether sharing_turn is due. */
static inline bool sharing_count(struct sharing *sharing, bool small)
{
    sharing->small += small;
    return ++sharing->submitted == SHARING_EPOCH;
}

void sharing_turn(struct sharing *sharing, int64_t now_ns, size_t outstanding);

/* Counts a short task, and says whether to run it inline. Another depth means another submitter. */
static inline bool sharing_is_solo(struct sharing *sharing, const weft_machine *machine,
                                   const weft_submission *submission, bool small)
{
    if (sharing->depth != submission->depth) *sharing = (struct sharing){.depth = submission->depth};
    if (sharing_count(sharing, small)) sharing_turn(sharing, machine->now(), submission->live);
    return sharing->solo;
}

#endif
