/* Cutting a recorded graph into strands, and giving each a home.
 *
 * Programs sweep their blocks in order, so the tasks of one kind and level are dealt to the workers in runs,
 * and a block stays with the worker that first wrote it. A simulated repetition then cuts each worker's tasks
 * into strands that are as long as they can be without keeping another worker waiting. It is tried with a few
 * settings, one worker among them, and the quickest is kept. */
#ifndef WEFT_SCHEDULER_STRANDS_H
#define WEFT_SCHEDULER_STRANDS_H

#include <weft/scheduler.h>

/* Only a whole strand can be stolen. */
enum { LONGEST_STRAND_NS = 32000 };

/* Of one task. */
struct cost {
    int64_t ns;
    size_t bytes;
};

/* Takes a cost and fills in a turn for each node. The note of a strand's first is the ns that stealing it
 * would cost. False if memory ran out. */
bool strands_cut(const weft_outline *outline, const struct cost *costs, int workers, weft_turn *turns);

#endif
