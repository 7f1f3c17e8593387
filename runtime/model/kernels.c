#include "runtime/model/kernels.h"

#include "runtime/base/error.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A size class is under a threshold while its debt is negative, that is, while its recent mean is.
 * The floor forgives a blip, and the ceiling bounds what one long preemption can cost. */
struct threshold {
    int32_t ns, floor, ceiling;
};
static const struct threshold thresholds[GRADES] = {
    [GRADE_CHEAP] = {CHEAP_NS, -1500, 100000},
    [GRADE_SMALL] = {2000, -20000, 200000},
    [GRADE_SHORT] = {20000, -40000, 20000000},
    [GRADE_MODERATE] = {2000000, -20000000, 8000000},
};

/* Stamps combine the run with the kernel's address, so that a copy of a kernel is a new one. */
#define STOPPED (UINT64_C(1) << 63)
#define RUN_STEP (UINT64_C(1) << 47)

_Atomic uint64_t kernels_run = STOPPED;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel_record *records, **records_end = &records;
static size_t tally_count;

void kernels_start(size_t tallies)
{
    static uint64_t runs;
    tally_count = tallies;
    store_relaxed(&kernels_run, ++runs * RUN_STEP % STOPPED);
}

static void record_free(struct kernel_record *record)
{
    free(record->name);
    free(record->tallies);
    free(record);
}

void kernels_abandon(void)
{
    pthread_mutex_init(&lock, NULL);
    store_relaxed(&kernels_run, STOPPED);
    records = NULL;
    records_end = &records;
}

void kernels_stop(void)
{
    for (struct kernel_record *record; (record = records); record_free(record)) records = record->next;
    kernels_abandon();
}

static struct kernel_record *record_create(const weft_kernel *kernel)
{
    struct kernel_record *record = calloc(1, sizeof *record);
    if (!record) return NULL;
    record->name = strdup(kernel->name ? kernel->name : "(unnamed)");
    size_t tally_bytes = tally_count * sizeof(struct tally);
    if (tally_bytes && (record->tallies = aligned_alloc(_Alignof(struct tally), tally_bytes)))
        memset(record->tallies, 0, tally_bytes);
    if (record->name && (record->tallies || !tally_bytes)) return record;
    record_free(record);
    return NULL;
}

int kernel_register(weft_kernel *kernel)
{
    int status = 0;
    pthread_mutex_lock(&lock);
    if (!kernel_has_run_stamp(kernel)) {
        struct kernel_record *record = record_create(kernel);
        if (record) {
            *records_end = record;
            records_end = &record->next;
            kernel->internal.record = record;
            kernel->internal.traits = 0;
            for (int grade = 0; grade < GRADES; grade++) kernel->internal.sizes_under[grade] = 0;
            __atomic_store_n(&kernel->internal.run, load_relaxed(&kernels_run) ^ (uintptr_t)kernel,
                             __ATOMIC_RELEASE);
        } else {
            status = error_no_memory();
        }
    }
    pthread_mutex_unlock(&lock);
    return status;
}

void kernels_visit(void (*visit)(const struct kernel_record *record, void *data), void *data)
{
    pthread_mutex_lock(&lock);
    for (const struct kernel_record *record = records; record; record = record->next) visit(record, data);
    pthread_mutex_unlock(&lock);
}

void kernel_add_trait(weft_kernel *kernel, enum kernel_trait trait)
{
    __atomic_fetch_or(&kernel->internal.traits, trait, __ATOMIC_RELAXED);
    for (int grade = 0; trait == TRAIT_NESTS && grade < GRADE_SHORT; grade++)
        __atomic_store_n(&kernel->internal.sizes_under[grade], 0, __ATOMIC_RELAXED);
}

/* Writes nothing in a steady state, so that all cores can keep the lines. */
static void settle(weft_kernel *kernel, enum grade grade, unsigned size_class, int64_t ns)
{
    const struct threshold *threshold = &thresholds[grade];
    _Atomic int32_t *debt = &kernel_record(kernel)->debt[size_class][grade];
    uint64_t *sizes = &kernel->internal.sizes_under[grade];
    int64_t before = load_relaxed(debt), after = before + ns - threshold->ns;
    after = after < threshold->floor     ? threshold->floor
            : after > threshold->ceiling ? threshold->ceiling
                                         : after;
    if (after != before) store_relaxed(debt, (int32_t)after);
    uint64_t bit = UINT64_C(1) << size_class;
    bool was_under = __atomic_load_n(sizes, __ATOMIC_RELAXED) & bit;
    if (was_under != (after < 0)) __atomic_fetch_xor(sizes, bit, __ATOMIC_RELAXED);
}

void kernel_learn(weft_kernel *kernel, unsigned size_class, int64_t ns)
{
    for (int grade = kernel_has(kernel, TRAIT_NESTS) ? GRADE_SHORT : 0; grade < GRADES; grade++)
        settle(kernel, grade, size_class, ns);
}
