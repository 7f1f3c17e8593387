/* A store-then-load fence between two sides, paid for wholly by the side that is seldom taken. */
#ifndef WEFT_BASE_FENCE_H
#define WEFT_BASE_FENCE_H

#include "runtime/base/compiler.h"

/* False where the kernel denies membarrier; both sides then use a full fence. */
extern INTERNAL atomic_bool fence_is_asymmetric;

/* Runs while no thread can be using either fence. */
void fence_setup(void);
void fence_full(void);
void fence_heavy(void);

static inline void fence_light(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(!load_relaxed(&fence_is_asymmetric))) fence_full();
}

#endif
