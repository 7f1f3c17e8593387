/* The runtime's own threads, and the stack that any thread has left. */
#ifndef WEFT_WORKERS_THREAD_H
#define WEFT_WORKERS_THREAD_H

#include "runtime/base/compiler.h"
#include <pthread.h>

/* Whether thread_start made this thread. */
extern INTERNAL THREAD_LOCAL bool thread_is_the_runtimes;

/* Call before the workers start. */
void thread_size_stacks(int workers);
size_t thread_worker_stack_bytes(void);
/* The thread begins with all signals but faults blocked. */
int thread_start(pthread_t *thread, const char *name, int number, void *(*main)(void *), void *data);
/* Returns what its `main` did. */
void *thread_join(pthread_t thread);

enum stack_room {
    STACK_ENOUGH, /* half of it is left, or its size is unknown */
    STACK_TIGHT,
    STACK_LOW, /* time to go on with another */
    STACK_SPENT,
};
enum stack_room thread_stack_room(void);

/* The addresses of the first quarter of this thread's stack, once thread_stack_room has found them. */
extern INTERNAL THREAD_LOCAL uintptr_t thread_stack_quarter_at, thread_stack_quarter_bytes;

/* 0 if it is unknown. */
static inline size_t thread_stack_bytes(void)
{
    thread_stack_room();
    return 4 * thread_stack_quarter_bytes;
}

ALWAYS_INLINE bool thread_stack_is_ample(void)
{
    return (uintptr_t)__builtin_frame_address(0) - thread_stack_quarter_at < thread_stack_quarter_bytes;
}

#endif
