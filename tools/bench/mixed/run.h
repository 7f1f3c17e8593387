/* The one run that a program of the mixed section makes: its tasks' bodies, and what they record. */
#ifndef BENCH_MIXED_RUN_H
#define BENCH_MIXED_RUN_H

#include "mixed/plan.h"

enum { MOST_WORKERS = 256, MOST_DEVICES = 8 };

struct span {
    char *bytes;
    size_t size;
};

/* Constant from run_prepare on. */
extern struct run {
    struct plan plan;
    int counts[CLASS_COUNT]; /* of processors */
    struct span *blocks;
} run;

/* Maps the blocks, which no kernel touches, and multiplies all times by `scale`. */
void run_prepare(size_t tile_kib, double scale);
void run_free(void);

/* Right on average, though waking takes time. Returns the clock. */
double sleep_until(double deadline);

/* A task's body, on one processor of a class. Exits if that processor is running another. */
void step_perform(int step, enum processor_class where, int processor);

/* Exits unless each step ran once, and after its predecessors. */
void run_check(void);

/* The time that a class spent in kernels, over the time that they should have taken; 1 if it ran none. */
double run_stretch(enum processor_class where);

/* A line for each kernel: how many ran on each class, and for how long. */
void run_print_shares(void);

/* Each runner defines these. Only runner_run is timed, and it leaves the data where it is. */
void runner_start(void);
void runner_run(void);
void runner_stop(void);

/* For runner_start, before any OpenCL call: makes the devices those of one of PoCL's drivers. */
void pocl_choose(const char *driver);

#endif
