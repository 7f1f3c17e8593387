/* The internal control variables that each task has for itself.
 *
 * libgomp keeps them with its own tasks, of which a thread here has just one. Until the served team sets any,
 * all its tasks have the region's, and nothing needs doing. From then on each takes its creator's along. */
#ifndef WEFT_OPENMP_ICVS_H
#define WEFT_OPENMP_ICVS_H

#include "runtime/base/compiler.h"

struct icvs {
    int threads, dynamic, active_levels, device, schedule, chunk;
};

extern INTERNAL atomic_bool icvs_are_set;
/* Valid once they vary. */
extern INTERNAL struct icvs icvs_of_region;

ALWAYS_INLINE bool icvs_vary(void)
{
    return load_acquire(&icvs_are_set);
}

void icvs_capture(struct icvs *icvs);
void icvs_apply(const struct icvs *icvs);

ALWAYS_INLINE void icvs_end_region(void)
{
    if (unlikely(icvs_vary())) store_relaxed(&icvs_are_set, false);
}

#endif
