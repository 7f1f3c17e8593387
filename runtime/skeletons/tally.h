/* The partial results of a fold's tasks on this rank. They are combined in the order of the tasks'
 * submission, so the schedule has no effect on the rounding. */
#ifndef WEFT_SKELETONS_TALLY_H
#define WEFT_SKELETONS_TALLY_H

#include "run.h"

/* One task's results go to consecutive places of the outcome from `slot` on, or else all to `slot`. */
struct entry {
    size_t slot, length;
};

struct tally {
    char *block; /* the partial results, and from `entries_at` on the entries */
    size_t entries_at, entry_count, bytes;
    const weft_reducer *op;
    bool is_spread;
};

struct tally tally_create(struct run *run, size_t partials, size_t entries);
void tally_note(const struct tally *tally, size_t index, struct entry entry);
/* Submits what fills the target. For a scan, each partial result becomes the total of all before it. */
void tally_close(struct run *run, const struct tally *tally);

#endif
