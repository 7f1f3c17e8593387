/* A kernel for each function that the compiler has outlined. */
#ifndef WEFT_OPENMP_FUNCTIONS_H
#define WEFT_OPENMP_FUNCTIONS_H

#include "runtime/model/kernels.h"
#include "runtime/openmp/libgomp.h"

enum function_use { FUNCTION_OF_TASK, FUNCTION_OF_REGION, FUNCTION_OF_BARRIER, FUNCTION_OF_RUNTIME };

/* Never freed. Its name is "task PATH+0xOFFSET" or "parallel PATH+0xOFFSET", which tools can look up.
 * "barrier PATH+0xOFFSET" stands for the code that follows the call of a barrier at that address. */
struct function {
    outlined *fn;
    struct function *next;
    /* What its tasks have been seen to do. */
    atomic_bool has_children, waits, is_recursive;
    _Atomic uint32_t depth; /* at which another task first created one, or 0 */
    weft_kernel kernel;
};

enum { FUNCTION_BUCKETS = 1024 };
extern INTERNAL _Atomic(struct function *) function_buckets[FUNCTION_BUCKETS];

struct function *function_find(outlined *fn, enum function_use use);

ALWAYS_INLINE _Atomic(struct function *) *function_bucket(outlined *fn)
{
    return &function_buckets[(uintptr_t)fn / 16 % FUNCTION_BUCKETS];
}

/* Its kernel is registered. */
ALWAYS_INLINE struct function *function_of(outlined *fn, enum function_use use)
{
    struct function *first = load_acquire(function_bucket(fn));
    return likely(first && first->fn == fn && kernel_has_run_stamp(&first->kernel)) ? first
                                                                                    : function_find(fn, use);
}

ALWAYS_INLINE void function_note(atomic_bool *habit)
{
    if (unlikely(!load_relaxed(habit))) store_relaxed(habit, true);
}

#endif
