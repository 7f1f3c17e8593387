#include "runtime/model/kernels.h"

#include "runtime/base/error.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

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
