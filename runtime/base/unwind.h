/* Code that does not return: C++ exceptions, longjmp, pthread_exit and cancellation. */
#ifndef WEFT_BASE_UNWIND_H
#define WEFT_BASE_UNWIND_H

#include "runtime/base/compiler.h"
#include <pthread.h>

/* Calls the program's function. If an exception leaves it, returns false, and weft_error() describes it.
 * So it does for pthread_exit on a thread that has cancellation disabled: the runtime's own, or one that only
 * helps while it waits. Any other thread goes on to end. */
bool unwind_catch(void (*function)(void *const *arg), void *const *arg);

/* Called when unwind_catch is about to catch, while the function's local variables still exist. */
extern INTERNAL void (*unwind_before_catch)(void);

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc exports these two, and no header declares them. Unlike
 * the handlers of pthread_cleanup_push, theirs also run when a longjmp passes over them. */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *), void *arg);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
/* NOLINTEND(bugprone-reserved-identifier) */

/* On the stack. Between its push and its pop, `run` is called before a longjmp or the thread's end leaves the
 * function that pushed it. */
typedef struct _pthread_cleanup_buffer cleanup_handler;

ALWAYS_INLINE void cleanup_push(cleanup_handler *handler, void (*run)(void *data), void *data)
{
    _pthread_cleanup_push(handler, run, data);
}

ALWAYS_INLINE void cleanup_pop(cleanup_handler *handler)
{
    _pthread_cleanup_pop(handler, 0);
}

static inline int cancellation_disable(void)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

static inline void cancellation_restore(const int *before)
{
    if (*before == PTHREAD_CANCEL_ENABLE) pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &(int){0});
}

/* For the rest of a block that makes system calls, and that must not be left half done. */
#define NO_CANCELLATION \
    __attribute__((cleanup(cancellation_restore), unused)) int cancellation_was = cancellation_disable()

#endif
