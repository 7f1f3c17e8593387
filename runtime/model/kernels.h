/* What this run knows of each kernel. A weft_kernel holds only a pointer to its record, and a stamp. */
#ifndef WEFT_MODEL_KERNELS_H
#define WEFT_MODEL_KERNELS_H

#include "runtime/base/compiler.h"
#include <weft/scheduler.h>

enum { SIZE_CLASSES = 64 };

struct tally {
    _Alignas(CACHE_LINE) _Atomic uint64_t tasks;
    _Atomic uint64_t ns;
};

struct kernel_record {
    struct kernel_record *next;
    char *name;
    struct tally *tallies; /* for each worker and then each device, if statistics are kept */
    void *device_memos[WEFT_MAX_DEVICES];
    atomic_bool warned;         /* that a device could not run it */
    struct kernel_costs *costs; /* belongs to costs.c */
    atomic_bool cpu_only;       /* unless a task says otherwise, only CPU workers run it */
    weft_profile profiles[SIZE_CLASSES];
};

/* Differs from weft_kernel.internal.run for every kernel that is not known in this run. */
extern INTERNAL _Atomic uint64_t kernels_run;

/* `tallies` is how many each record gets. */
void kernels_start(size_t tallies);
void kernels_stop(void);
/* In a forked child. */
void kernels_abandon(void);

int kernel_register(weft_kernel *kernel);
/* Calls `visit` on each record, oldest first. */
void kernels_visit(void (*visit)(const struct kernel_record *record, void *data), void *data);

static inline bool kernel_has_run_stamp(const weft_kernel *kernel)
{
    /* Acquires the rest of `internal` from kernel_register. */
    return __atomic_load_n(&kernel->internal.run, __ATOMIC_ACQUIRE) ==
           (load_relaxed(&kernels_run) ^ (uintptr_t)kernel);
}

static inline struct kernel_record *kernel_record(const weft_kernel *kernel)
{
    return kernel->internal.record;
}

/* As weft_launch.version counts them. */
static inline unsigned kernel_device_versions(const weft_kernel *kernel)
{
    size_t count = (kernel->opencl || kernel->file) + (kernel->enqueue != NULL) +
                   (kernel->versions ? kernel->version_count : 0);
    return (unsigned)size_min(count, UINT8_MAX);
}

/* The runtime's own kernels have names in parentheses. */
static inline bool kernel_is_internal(const weft_kernel *kernel)
{
    return kernel->name && kernel->name[0] == '(';
}

static inline weft_profile *kernel_profile(const weft_kernel *kernel, unsigned size_class)
{
    return &kernel_record(kernel)->profiles[size_class];
}

static inline bool kernel_is_brief(const weft_kernel *kernel, unsigned size_class)
{
    return __atomic_load_n(&kernel_profile(kernel, size_class)->brief, __ATOMIC_RELAXED);
}

static inline bool kernel_is_cpu_only(const weft_kernel *kernel)
{
    return load_relaxed(&kernel_record(kernel)->cpu_only);
}

/* Only the thread that is `processor` may call it. */
static inline void kernel_tally(const weft_kernel *kernel, int processor, int64_t ns)
{
    struct tally *tally = &kernel_record(kernel)->tallies[processor];
    store_relaxed(&tally->tasks, load_relaxed(&tally->tasks) + 1);
    store_relaxed(&tally->ns, load_relaxed(&tally->ns) + (uint64_t)ns);
}

#endif
