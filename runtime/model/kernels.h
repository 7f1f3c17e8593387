/* What this run knows of each kernel: where it can run, and roughly how long it takes on a CPU.
 * The answers that submissions need are bits in weft_kernel.internal, which seldom change. */
#ifndef WEFT_MODEL_KERNELS_H
#define WEFT_MODEL_KERNELS_H

#include "runtime/base/compiler.h"
#include <weft/scheduler.h>

enum { SIZE_CLASSES = 64, CHEAP_NS = 130 };

/* Bounds on a kernel's mean time on a CPU. */
enum grade {
    GRADE_CHEAP,    /* cheaper to run than to hand to another core */
    GRADE_SMALL,    /* perhaps not worth handing over */
    GRADE_SHORT,    /* short enough to run in a submitter without starving the others */
    GRADE_MODERATE, /* too short for the order of tasks to be worth planning */
    GRADES,
};

enum kernel_trait {
    TRAIT_HOST_ONLY = 1 << 0, /* unless a task says otherwise, only CPU workers run it */
    TRAIT_NESTS = 1 << 1,     /* it has submitted tasks, so its time says little about the next call's */
};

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
    /* Recent time in excess of each threshold. Racing updates may lose a sample, which does no harm. */
    _Atomic int32_t debt[SIZE_CLASSES][GRADES];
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

#define KERNEL_BITS(kernel, field) __atomic_load_n(&(kernel)->internal.field, __ATOMIC_RELAXED)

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

static inline bool kernel_has(const weft_kernel *kernel, enum kernel_trait trait)
{
    return KERNEL_BITS(kernel, traits) & trait;
}

void kernel_add_trait(weft_kernel *kernel, enum kernel_trait trait);

static inline bool kernel_is(const weft_kernel *kernel, enum grade grade, unsigned size_class)
{
    return KERNEL_BITS(kernel, sizes_under[grade]) >> size_class & 1;
}

/* Unlike the want of a grade, this is known. */
static inline bool kernel_is_long(const weft_kernel *kernel, unsigned size_class)
{
    return !kernel_is(kernel, GRADE_MODERATE, size_class) && kernel_has_run_stamp(kernel) &&
           !kernel_has(kernel, TRAIT_NESTS) &&
           load_relaxed(&kernel_record(kernel)->debt[size_class][GRADE_MODERATE]) > 0;
}

void kernel_learn(weft_kernel *kernel, unsigned size_class, int64_t ns);

/* Only the thread that is `processor` may call it. */
static inline void kernel_tally(const weft_kernel *kernel, int processor, int64_t ns)
{
    struct tally *tally = &kernel_record(kernel)->tallies[processor];
    store_relaxed(&tally->tasks, load_relaxed(&tally->tasks) + 1);
    store_relaxed(&tally->ns, load_relaxed(&tally->ns) + (uint64_t)ns);
}

#endif
