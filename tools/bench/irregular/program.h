/* What an irregular program is written against. It is compiled once for Weft and once for each OpenMP
 * library.
 *
 * Kernels only sleep and submit tasks. The harness does the arithmetic: each task hashes its inputs into its
 * outputs and into the run's result, so a task that is lost, repeated or run too early changes the result. */
#ifndef IRREGULAR_PROGRAM_H
#define IRREGULAR_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _OPENMP
#include "irregular/on_openmp.h"
#else
#include "irregular/on_weft.h"
#endif

/* ---- Tasks ---- */

typedef uint64_t cell;

enum { MOST_INPUTS = 4, TOP_PRIORITY = 100 };

/* Any field may be left out. Dependences order siblings only. */
struct task {
    long id, size; /* for the kernel to interpret */
    const cell *in[MOST_INPUTS];
    cell *out, *inout;
    int priority; /* from 0 to TOP_PRIORITY; higher goes first */
};

struct kernel {
    const char *name;
    void (*run)(const struct task *task);
    bool on_device;
    struct binding binding;
};

/* KERNEL(name) { ... } defines a kernel, whose body sees `task`. A device's kernel submits nothing. */
#define KERNEL(name) KERNEL_DEFINE(name, false)
#define DEVICE_KERNEL(name) KERNEL_DEFINE(name, true)
#define KERNEL_DEFINE(name, on_device)                                                     \
    static void name##_run(const struct task *task);                                       \
    static struct kernel name = {#name, name##_run, on_device, BINDING(#name, on_device)}; \
    static void name##_run(const struct task *task __attribute__((unused)))

/* TASK(kernel, .id = i, .in = {&a, &b}, .out = &c) */
#define TASK(kernel, ...) task_submit(&(kernel), &(struct task){__VA_ARGS__})
void task_submit(struct kernel *kernel, const struct task *task);

/* Waits for the caller's children, and perhaps not for theirs. TASK_SCOPE () { ... } waits for all that
 * descends from the block, which must be left at its end. The harness waits for whatever a program leaves
 * unfinished.
 */
void tasks_wait(void);

/* Runs `body` on `count` application threads, and joins them. They wait with TASK_SCOPE, not with tasks_wait.
 */
void threads_run(int count, void (*body)(int thread, int workers));

/* ---- Work and data ---- */

void sleep_ms(double ms);

/* A number from 0 to `limit` - 1 that depends only on the seed. */
long dice(long seed, long limit);

/* Zeros that last until the run ends. Their last values are part of the result. */
cell *cells_new(long count);

/* Makes a value part of the result. Reading a cell after a wait thus checks the wait. */
void result_add(cell value);

/* ---- Programs ---- */

/* A program scales its work with `workers`, to take 0.1 to 0.3 s. Its sleeps last a millisecond or more. */
struct program {
    const char *name;
    void (*run)(int workers);
    bool uses_device;
};

/* One table for each file of programs/. Each ends in a row of zeros. */
extern const struct program cost_programs[], nesting_programs[], flow_programs[], sharing_programs[];

#endif
