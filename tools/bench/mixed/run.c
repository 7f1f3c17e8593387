#include "mixed/run.h"

#include <err.h>
#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "support.h"

struct run run;

static struct record {
    double start, end;
    enum processor_class where;
    atomic_int count;
} * records;

static struct span mapping;

/* Relaxed everywhere, so that these add no ordering that would hide a runtime's race from a sanitizer. */
static atomic_bool occupied[CLASS_COUNT][MOST_WORKERS];
static _Atomic double usual_lateness;

/* The alarm is set early by the usual lateness of waking. One stall moves that estimate only a little. */
double sleep_until(double deadline)
{
    const double most_error = 40e-6, gain = 0.125;
    double early = atomic_load_explicit(&usual_lateness, memory_order_relaxed), alarm = deadline - early;
    double now = clock_seconds();
    if (alarm <= now) {
        while (now < deadline) now = clock_seconds();
        return now;
    }
    struct timespec when = {(time_t)alarm, (long)(1e9 * fmod(alarm, 1))};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &when, NULL) == EINTR) continue;
    now = clock_seconds();
    atomic_store_explicit(&usual_lateness, early + gain * fmin(now - deadline, most_error),
                          memory_order_relaxed);
    return now;
}

static void sleep_calibrate(void)
{
    /* Threads inherit this. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    for (int i = 0; i < 32; i++) sleep_until(clock_seconds() + 500e-6);
}

static void blocks_map(size_t tile_kib)
{
    run.blocks = memory_get(run.plan.block_count, sizeof *run.blocks);
    for (int i = 0; i < run.plan.block_count; i++)
        mapping.size += run.blocks[i].size = run.plan.areas[i] * tile_kib * 1024 / TILE_AREA;
    mapping.bytes =
        mmap(NULL, mapping.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping.bytes == MAP_FAILED) err(1, "cannot map %zu bytes of tiles", mapping.size);
    char *next = mapping.bytes;
    for (int i = 0; i < run.plan.block_count; next += run.blocks[i++].size) run.blocks[i].bytes = next;
}

void run_prepare(size_t tile_kib, double scale)
{
    blocks_map(tile_kib);
    records = memory_get(run.plan.step_count, sizeof *records);
    for (int i = 0; i < run.plan.step_count; i++)
        for (int where = 0; where < CLASS_COUNT; where++) run.plan.steps[i].seconds[where] *= scale;
    sleep_calibrate();
}

void run_free(void)
{
    munmap(mapping.bytes, mapping.size);
    free(records);
    free(run.blocks);
    plan_free(&run.plan);
}

void step_perform(int step, enum processor_class where, int processor)
{
    double start = clock_seconds();
    if (processor < 0 || processor >= run.counts[where] ||
        atomic_exchange_explicit(&occupied[where][processor], true, memory_order_relaxed))
        errx(1, "wrong result: task %d ran on a processor that is busy or does not exist", step);
    struct record *record = &records[step];
    record->start = start;
    record->where = where;
    atomic_fetch_add_explicit(&record->count, 1, memory_order_relaxed);
    record->end = sleep_until(start + run.plan.steps[step].seconds[where]);
    atomic_store_explicit(&occupied[where][processor], false, memory_order_relaxed);
}

static double step_check(const struct plan *plan, int step, double ready)
{
    const struct record *record = &records[step];
    const char *name = sleeper_facts[plan->steps[step].sleeper].name;
    if (record->count != 1) errx(1, "wrong result: task %d (%s) ran %d times", step, name, record->count);
    if (record->start < ready)
        errx(1, "wrong result: task %d (%s) started before a predecessor had ended", step, name);
    return record->end;
}

void run_check(void)
{
    plan_walk(&run.plan, step_check);
}

double run_stretch(enum processor_class where)
{
    double taken = 0, due = 0;
    for (int i = 0; i < run.plan.step_count; i++) {
        if (records[i].where != where) continue;
        taken += records[i].end - records[i].start;
        due += run.plan.steps[i].seconds[where];
    }
    return due > 0 ? taken / due : 1;
}

void run_print_shares(void)
{
    int counts[SLEEPER_COUNT][CLASS_COUNT] = {0};
    double ms[SLEEPER_COUNT][CLASS_COUNT] = {0};
    for (int i = 0; i < run.plan.step_count; i++) {
        enum sleeper sleeper = run.plan.steps[i].sleeper;
        counts[sleeper][records[i].where]++;
        ms[sleeper][records[i].where] += 1e3 * (records[i].end - records[i].start);
    }
    for (int i = 0; i < SLEEPER_COUNT; i++)
        if (counts[i][ON_CPU] || counts[i][ON_DEVICE])
            printf("%-14s%6d on CPUs, %7.1f ms;%6d on devices, %7.1f ms\n", sleeper_facts[i].name,
                   counts[i][ON_CPU], ms[i][ON_CPU], counts[i][ON_DEVICE], ms[i][ON_DEVICE]);
}

void pocl_choose(const char *driver)
{
    char list[MOST_DEVICES * 16] = "", threads[16];
    for (int i = 0, length = 0; i < run.counts[ON_DEVICE]; i++)
        length += snprintf(list + length, sizeof list - length, i ? " %s" : "%s", driver);
    /* The devices share these threads, and a copy needs one while a kernel sleeps on another. */
    snprintf(threads, sizeof threads, "%d", 2 * run.counts[ON_DEVICE]);
    setenv("OCL_ICD_VENDORS", "pocl.icd", 1);
    setenv("POCL_DEVICES", list, 1);
    setenv("POCL_MAX_PTHREAD_COUNT", threads, 1);
}
