/* Brief busy waiting, which backs off and then offers the core to other threads. */
#ifndef WEFT_BASE_SPIN_H
#define WEFT_BASE_SPIN_H

#include "runtime/base/compiler.h"

/* How long an idle thread looks for work before it sleeps: a few times the cost of being woken. */
#define SPIN_BEFORE_SLEEP_NS 100000

/* Starts as zeros. */
struct spin {
    uint64_t started;
    bool spinning;
};

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Pauses, and returns the nanoseconds since the first pause. */
int64_t spin_pause(struct spin *spin);

#endif
