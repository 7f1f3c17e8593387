/* Adds up a recording by cache line. */
#ifndef CONTENTION_TALLY_H
#define CONTENTION_TALLY_H

#include <glib.h>

#include "contention/recorder.h"

/* A hold longer than this has most likely lost its core, and is left out of `held_ns`. */
enum { LINE_BYTES = 64, LONGEST_HOLD_NS = 100000 };

struct line {
    uintptr_t address, site; /* the site that writes it most */
    long writers, writes;
    long others_writes; /* by all but its most frequent writer */
    long holds, held_ns;
};

/* The lines that at least `many` threads wrote, the most written first. It reorders the writes. */
GArray *lines_tally(const struct recording *recording, long many);

/* "file:line", followed by the lines that it was inlined into. The caller frees it. */
char *site_describe(uintptr_t site);

#endif
