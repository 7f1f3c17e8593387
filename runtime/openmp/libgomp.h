/* The calls of libgomp that this library stands in front of, and the way to libgomp's own.
 *
 * A process may hold several copies of libgomp, each loaded privately by a plug-in. Every call must then go
 * on to the copy that its caller was linked with. */
#ifndef WEFT_OPENMP_LIBGOMP_H
#define WEFT_OPENMP_LIBGOMP_H

#include "runtime/base/compiler.h"

#define EXPORTED __attribute__((visibility("default")))

typedef void outlined(void *data);
typedef void copier(void *to, void *from);
typedef unsigned long long ullong;

/* The flags of GOMP_task and GOMP_taskloop. */
enum {
    GOMP_TASK_FINAL = 1 << 1,
    GOMP_TASK_DEPEND = 1 << 3,
    GOMP_TASK_PRIORITY = 1 << 4,
    GOMP_TASK_UP = 1 << 8,
    GOMP_TASK_GRAINSIZE = 1 << 9,
    GOMP_TASK_IF = 1 << 10,
    GOMP_TASK_NOGROUP = 1 << 11,
    GOMP_TASK_REDUCTION = 1 << 12,
    GOMP_TASK_DETACH = 1 << 13,
    GOMP_TASK_STRICT = 1 << 14,
};

enum { GOMP_CANCEL_PARALLEL = 1, GOMP_CANCEL_TASKGROUP = 8 };

// clang-format off
#define TASK_PARAMETERS outlined *fn, void *data, copier *copy, long size, long alignment
#define REGION_PARAMETERS outlined *fn, void *data, unsigned threads
// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type
#define LOOP_PARAMETERS(T) T start, T end, T step, long schedule, T chunk, T *first, T *last
#define DOACROSS_PARAMETERS(T) unsigned depth, T *counts, long schedule, T chunk, T *first, T *last
#define MAP_PARAMETERS size_t count, void **addresses, size_t *sizes, unsigned short *kinds, unsigned flags

/* These come in families that differ only in their names. */
#define CHUNKED_LOOPS(X) X(static) X(dynamic) X(guided) X(nonmonotonic_dynamic) X(nonmonotonic_guided)
#define RUNTIME_LOOPS(X) X(runtime) X(nonmonotonic_runtime) X(maybe_nonmonotonic_runtime)
#define PLAIN_SETTERS(X) X(num_threads) X(dynamic) X(nested) X(max_active_levels) X(default_device)

#define CHUNKED_LOOP_CALL(kind) \
    CALL(void, GOMP_parallel_loop_##kind, REGION_PARAMETERS, long start, long end, long step, long chunk, unsigned flags)
#define RUNTIME_LOOP_CALL(kind) \
    CALL(void, GOMP_parallel_loop_##kind, REGION_PARAMETERS, long start, long end, long step, unsigned flags)
/* A name with an underscore at its end is Fortran's. */
#define SETTER_CALLS(name) \
    CALL(void, omp_set_##name, int value) \
    CALL(void, omp_set_##name##_, const void *value) \
    CALL(void, omp_set_##name##_8_, const void *value)

#define INTERPOSED_CALLS \
    CALL(void, GOMP_parallel, REGION_PARAMETERS, unsigned flags) \
    CALL(unsigned, GOMP_parallel_reductions, REGION_PARAMETERS, unsigned flags) \
    CALL(void, GOMP_parallel_sections, REGION_PARAMETERS, unsigned count, unsigned flags) \
    CHUNKED_LOOPS(CHUNKED_LOOP_CALL) \
    RUNTIME_LOOPS(RUNTIME_LOOP_CALL) \
    CALL(void, GOMP_barrier, void) \
    CALL(void, GOMP_loop_end, void) \
    CALL(void, GOMP_sections_end, void) \
    CALL(bool, GOMP_barrier_cancel, void) \
    CALL(bool, GOMP_loop_end_cancel, void) \
    CALL(bool, GOMP_sections_end_cancel, void) \
    CALL(void *, GOMP_single_copy_start, void) \
    CALL(void, GOMP_single_copy_end, void *data) \
    CALL(void, GOMP_task, TASK_PARAMETERS, bool may_defer, unsigned flags, void **depend, int priority, void *detach) \
    CALL(void, GOMP_taskloop, TASK_PARAMETERS, unsigned flags, unsigned long wanted, int priority, long start, long end, long step) \
    CALL(void, GOMP_taskloop_ull, TASK_PARAMETERS, unsigned flags, unsigned long wanted, int priority, ullong start, ullong end, ullong step) \
    CALL(void, GOMP_taskwait, void) \
    CALL(void, GOMP_taskwait_depend, void **depend) \
    CALL(void, GOMP_taskwait_depend_nowait, void **depend) \
    CALL(void, GOMP_taskgroup_start, void) \
    CALL(void, GOMP_taskgroup_end, void) \
    CALL(bool, GOMP_cancel, int which, bool condition) \
    CALL(bool, GOMP_cancellation_point, int which) \
    CALL(void, GOMP_taskgroup_reduction_register, uintptr_t *table) \
    CALL(void, GOMP_taskgroup_reduction_unregister, uintptr_t *table) \
    CALL(void, GOMP_task_reduction_remap, size_t count, size_t originals, void **pointers) \
    CALL(void, GOMP_workshare_task_reduction_unregister, bool is_cancelled) \
    CALL(bool, GOMP_loop_start, LOOP_PARAMETERS(long), uintptr_t *table, void **memory) \
    CALL(bool, GOMP_loop_ordered_start, LOOP_PARAMETERS(long), uintptr_t *table, void **memory) \
    CALL(bool, GOMP_loop_doacross_start, DOACROSS_PARAMETERS(long), uintptr_t *table, void **memory) \
    CALL(bool, GOMP_loop_ull_start, bool up, LOOP_PARAMETERS(ullong), uintptr_t *table, void **memory) \
    CALL(bool, GOMP_loop_ull_ordered_start, bool up, LOOP_PARAMETERS(ullong), uintptr_t *table, void **memory) \
    CALL(bool, GOMP_loop_ull_doacross_start, DOACROSS_PARAMETERS(ullong), uintptr_t *table, void **memory) \
    CALL(unsigned, GOMP_sections2_start, unsigned count, uintptr_t *table, void **memory) \
    CALL(void, GOMP_scope_start, uintptr_t *table) \
    CALL(void, GOMP_target_ext, int device, outlined *fn, MAP_PARAMETERS, void **depend, void **arguments) \
    CALL(void, GOMP_target_update_ext, int device, MAP_PARAMETERS, void **depend) \
    CALL(void, GOMP_target_enter_exit_data, int device, MAP_PARAMETERS, void **depend) \
    CALL(void, omp_fulfill_event, uintptr_t event) \
    CALL(void, omp_fulfill_event_, uintptr_t event) \
    CALL(int, omp_in_final, void) \
    CALL(int, omp_in_final_, void) \
    CALL(int, omp_in_explicit_task, void) \
    CALL(int, omp_in_explicit_task_, void) \
    CALL(int, omp_pause_resource, int kind, int device) \
    CALL(int, omp_pause_resource_, const void *kind, const void *device) \
    CALL(int, omp_pause_resource_all, int kind) \
    CALL(int, omp_pause_resource_all_, const void *kind) \
    CALL(void, omp_init_nest_lock, void *lock) \
    CALL(void, omp_init_nest_lock_, void *lock) \
    PLAIN_SETTERS(SETTER_CALLS) \
    CALL(void, omp_set_schedule, int kind, int chunk) \
    CALL(void, omp_set_schedule_, const void *kind, const void *chunk) \
    CALL(void, omp_set_schedule_8_, const void *kind, const void *chunk)

#define OTHER_CALLS \
    CALL(void, GOMP_parallel_start, REGION_PARAMETERS) \
    CALL(void, GOMP_parallel_end, void) \
    CALL(int, omp_get_level, void) \
    CALL(int, omp_get_thread_num, void) \
    CALL(int, omp_get_num_threads, void) \
    CALL(int, omp_get_max_threads, void) \
    CALL(int, omp_get_num_procs, void) \
    CALL(int, omp_get_thread_limit, void) \
    CALL(int, omp_get_dynamic, void) \
    CALL(int, omp_get_max_active_levels, void) \
    CALL(int, omp_get_default_device, void) \
    CALL(void, omp_get_schedule, int *kind, int *chunk) \
    CALL(int, omp_get_max_task_priority, void) \
    CALL(int, omp_get_cancellation, void)
// clang-format on

#define CALL(type, name, ...) EXPORTED type name(__VA_ARGS__);
INTERPOSED_CALLS
#undef CALL

/* A call is NULL if that copy is too old to have it. Then none of that copy's programs makes the call. */
struct libgomp {
#define CALL(type, name, ...) type (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses): a declarator
    INTERPOSED_CALLS
    OTHER_CALLS
#undef CALL
    bool is_imitation; /* another OpenMP library that has libgomp's calls too */
    bool may_cancel;   /* OMP_CANCELLATION */
    struct libgomp *next;
};

/* The copy that all of the process would use without this library, once it has been found. */
extern INTERNAL _Atomic(const struct libgomp *) libgomp_global;

/* NULL if the code is this library's own. It ends the process if there is no libgomp at all. */
const struct libgomp *libgomp_find(const void *code);

ALWAYS_INLINE const struct libgomp *libgomp_of(const void *code)
{
    const struct libgomp *global = load_acquire(&libgomp_global);
    return likely(global) ? global : libgomp_find(code);
}

/* Whether this library defines the symbol. */
bool libgomp_is_interposed(const char *name);

/* An OpenMP construct has no way to fail, so this ends the process, as libgomp does. */
_Noreturn void openmp_abandon(const char *format, ...) PRINTF_LIKE(1);
/* `alignment` is a power of two. It never returns NULL. */
void *openmp_allocate(size_t alignment, size_t bytes);

#endif
