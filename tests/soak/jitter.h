/* Delays a thread at random before each atomic operation, lock and system call, to widen the windows in which
 * races happen. `tools/dev soak` has GCC include this before every source file. */
#ifndef SOAK_JITTER_H
#define SOAK_JITTER_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

static inline void jitter(void)
{
    enum { SPIN_ONE_IN = 1 << 7, YIELD_ONE_IN = 1 << 14, SLEEP_ONE_IN = 1 << 18, LONGEST_SLEEP_NS = 300000 };
    static _Thread_local __attribute__((tls_model("initial-exec"))) uint32_t state;
    state = state * 1664525 + ((uint32_t)((uintptr_t)&state >> 4) | 1);
    if (__builtin_expect(state > UINT32_MAX / SPIN_ONE_IN, 1)) return;
    if (state < UINT32_MAX / SLEEP_ONE_IN) {
        nanosleep(&(struct timespec){.tv_nsec = state * 31 % LONGEST_SLEEP_NS}, NULL);
    } else if (state < UINT32_MAX / YIELD_ONE_IN) {
        sched_yield();
    } else {
        for (uint32_t left = 8U << (state >> 8) % 10; left; left--) __asm__ volatile("");
    }
}

/* A macro does not expand inside itself. <stdatomic.h> is written in terms of these. */
#define __atomic_load(...) (jitter(), __atomic_load(__VA_ARGS__))
#define __atomic_load_n(...) (jitter(), __atomic_load_n(__VA_ARGS__))
#define __atomic_store(...) (jitter(), __atomic_store(__VA_ARGS__))
#define __atomic_store_n(...) (jitter(), __atomic_store_n(__VA_ARGS__))
#define __atomic_exchange(...) (jitter(), __atomic_exchange(__VA_ARGS__))
#define __atomic_exchange_n(...) (jitter(), __atomic_exchange_n(__VA_ARGS__))
#define __atomic_compare_exchange(...) (jitter(), __atomic_compare_exchange(__VA_ARGS__))
#define __atomic_fetch_add(...) (jitter(), __atomic_fetch_add(__VA_ARGS__))
#define __atomic_fetch_sub(...) (jitter(), __atomic_fetch_sub(__VA_ARGS__))
#define __atomic_fetch_and(...) (jitter(), __atomic_fetch_and(__VA_ARGS__))
#define __atomic_fetch_or(...) (jitter(), __atomic_fetch_or(__VA_ARGS__))
#define __atomic_fetch_xor(...) (jitter(), __atomic_fetch_xor(__VA_ARGS__))
#define pthread_mutex_lock(...) (jitter(), pthread_mutex_lock(__VA_ARGS__))
#define pthread_mutex_unlock(...) (jitter(), pthread_mutex_unlock(__VA_ARGS__))
#define syscall(...) (jitter(), syscall(__VA_ARGS__))

#endif
