/* What a runtime does with a job; see workloads/job.h. Each runner links one of this folder's files. */
#ifndef BENCH_FEATURES_H
#define BENCH_FEATURES_H

struct features {
    unsigned present;                      /* a FEATURE_BIT for each one that the runtime has */
    void (*run)(void);                     /* the timed part, which returns when all tasks are done */
    void (*attach)(void), (*detach)(void); /* may be NULL */
};

#ifdef __cplusplus
extern "C" const struct features features;
#else
extern const struct features features;
#endif

#endif
