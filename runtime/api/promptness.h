/* Whether a thread waits for each task as soon as it has submitted it. Handing such a task to another core
 * only adds the way there and back. */
#ifndef WEFT_API_PROMPTNESS_H
#define WEFT_API_PROMPTNESS_H

#include "runtime/base/clock.h"
#include "runtime/exec/top.h"
#include "runtime/graph/request.h"

enum { PROMPT_NS = 400, PROMPT_WAITS_TO_TRUST = 4 };

static inline bool promptness_expects_wait(const struct promptness *habit)
{
    return habit->submissions == 0 && habit->waits == PROMPT_WAITS_TO_TRUST;
}

/* As the submission returns. */
static inline void promptness_note_task(struct promptness *habit, const struct request *request)
{
    if (likely(habit->submissions++ > 0)) return;
    habit->output = 0;
    for (const weft_item *item = request->items; item != request->items + request->count; item++)
        if (item_is_access(item) && item->tag.mode != WEFT_IN) habit->output = (uintptr_t)item->as.box.p;
    habit->returned_at = clock_ticks();
}

/* `accesses` are those of a weft_wait_on, or NULL. */
static inline void promptness_note_wait(struct promptness *habit, const struct request *accesses)
{
    bool covers = !accesses;
    for (size_t i = 0; habit->submissions == 1 && !covers && i < accesses->count; i++)
        covers = (uintptr_t)accesses->items[i].as.box.p == habit->output;
    bool prompt = habit->submissions == 1 && covers && clock_ns_since(habit->returned_at) < PROMPT_NS;
    habit->waits = prompt ? size_min(habit->waits + 1, PROMPT_WAITS_TO_TRUST) : 0;
    habit->submissions = 0;
}

#endif
