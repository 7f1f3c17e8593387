/* A store-then-load fence between a side that is often taken, and one that seldom is.
 *
 * With membarrier the rare side pays for both. That call interrupts every core of the process, so among many
 * workers each side pays for itself. */
#ifndef WEFT_BASE_FENCE_H
#define WEFT_BASE_FENCE_H

#include "runtime/base/compiler.h"

/* False where the kernel denies it. */
extern INTERNAL atomic_bool fence_has_membarrier;
extern INTERNAL atomic_bool fence_is_asymmetric;

/* These two run while no thread depends on either fence. */
void fence_setup(void);
void fence_choose(int workers);

void fence_heavy(void);
/* The heavy side for threads that use only a compiler barrier. It needs `fence_has_membarrier`. */
void fence_all_threads(void);

static inline void fence_light(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    /* GCC refuses atomic_thread_fence under ThreadSanitizer. */
    if (!load_relaxed(&fence_is_asymmetric)) __sync_synchronize();
}

#endif
