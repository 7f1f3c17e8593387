/* One case, run under several runtimes. Every run's checksum must equal the sequential one's, or the
 * driver exits. All times are in nanoseconds per task, and NAN for a peer that lacks the feature. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "driver/runtime.h"

struct trial {
    char words[64];      /* the case, as a runner takes it */
    double seconds;      /* for which each run repeats it */
    char reference[256]; /* what the sequential run printed; empty until there was one */
    struct settings settings[RUNTIME_COUNT];
    const char *variables; /* more of them, or NULL */
    const char *runner;    /* in place of the usual one of WEFT and those AS_WRITTEN, or NULL */
    bool whole;            /* the time is that of the whole process */
    int crowd;             /* threads for each of the usual ones; 0 for one */
};

/* Moves on to another case, and keeps the settings. */
void trial_set(struct trial *trial, double seconds, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Gives each runtime of the set its fastest settings for this case, one knob at a time. */
void trial_tune(struct trial *trial, unsigned runtimes);

/* Runs the set in turn, `repetitions` times over, and sets their entries of `ns` to the medians.
 * The sequential program gets its fastest run. */
void trial_measure(struct trial *trial, unsigned runtimes, int repetitions, double ns[RUNTIME_COUNT]);

/* The steps of delay that take this long on this machine. */
long steps_of(double microseconds);

#endif
