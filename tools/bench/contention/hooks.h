/* Reports each atomic write, lock and system call to recorder.c. `tools/dev contention` has GCC include this
 * before every source file. Plain writes are not seen, and nor are operators such as ++ on an atomic object.
 */
#ifndef CONTENTION_HOOKS_H
#define CONTENTION_HOOKS_H

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Weak, so that the library links before the program that defines them. */
#define HOOK __attribute__((weak, visibility("default"), noinline))
HOOK void hook_write(const volatile void *address);
HOOK void hook_locked(const volatile void *address);
HOOK long hook_syscall(long number, const long arg[6]);
HOOK void *hook_aligned_alloc(const char *alignment_text, size_t alignment, size_t size);

#define HOOK_WRITTEN(pointer)                 \
    __extension__({                           \
        __auto_type hook_pointer = (pointer); \
        hook_write(hook_pointer);             \
        hook_pointer;                         \
    })

/* A macro does not expand inside itself. <stdatomic.h> is written in terms of these. A failed comparison
 * counts, because it takes the line as a write does. */
// NOLINTBEGIN(bugprone-reserved-identifier)
#define __atomic_store(p, ...) __atomic_store(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_store_n(p, ...) __atomic_store_n(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_exchange_n(p, ...) __atomic_exchange_n(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_compare_exchange(p, ...) __atomic_compare_exchange(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_compare_exchange_n(p, ...) __atomic_compare_exchange_n(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_fetch_add(p, ...) __atomic_fetch_add(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_fetch_sub(p, ...) __atomic_fetch_sub(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_fetch_and(p, ...) __atomic_fetch_and(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_fetch_or(p, ...) __atomic_fetch_or(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_fetch_xor(p, ...) __atomic_fetch_xor(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_test_and_set(p, ...) __atomic_test_and_set(HOOK_WRITTEN(p), __VA_ARGS__)
#define __atomic_clear(p, ...) __atomic_clear(HOOK_WRITTEN(p), __VA_ARGS__)

/* An acquiring exchange that finds zero has taken a spin lock, which the thread's next write to it releases.
 */
#define __atomic_exchange(p, value, old, order)                             \
    __extension__({                                                         \
        __auto_type hook_word = HOOK_WRITTEN(p);                            \
        __atomic_exchange(hook_word, value, old, order);                    \
        if ((order) == __ATOMIC_ACQUIRE && !*(old)) hook_locked(hook_word); \
    })
// NOLINTEND(bugprone-reserved-identifier)

#define HOOK_MUTEX_TAKEN(function, mutex)             \
    __extension__({                                   \
        __auto_type hook_mutex = HOOK_WRITTEN(mutex); \
        int hook_error = (function)(hook_mutex);      \
        if (!hook_error) hook_locked(hook_mutex);     \
        hook_error;                                   \
    })
#define pthread_mutex_lock(mutex) HOOK_MUTEX_TAKEN(pthread_mutex_lock, mutex)
#define pthread_mutex_trylock(mutex) HOOK_MUTEX_TAKEN(pthread_mutex_trylock, mutex)
#define pthread_mutex_unlock(mutex) pthread_mutex_unlock(HOOK_WRITTEN(mutex))

#define HOOK_SYSCALL(number, a, b, c, d, e, f, ...) \
    hook_syscall(number, (const long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})
#define syscall(...) HOOK_SYSCALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define aligned_alloc(alignment, size) hook_aligned_alloc(#alignment, alignment, size)

#endif
