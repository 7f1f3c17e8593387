/* The workloads that each exercise one feature of a runtime. A job is rounds of tasks on an array of words,
 * and its graph is a table of picks, drawn before the time starts. A runner has one job. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A task writes its first pick and reads the others. SIZE is the number of picks, unless noted. */
enum feature {
    INOUT,
    IN,  /* nearly all tasks read one cell, which the others write */
    OUT, /* overwrites */
    COMMUTE,
    REDUCE,    /* into the first word, which is read after each round */
    HISTOGRAM, /* likewise into the first BINS words */
    AFTER,     /* is ordered by its second pick, which is not an argument */
    PRIORITY,
    GATHER,
    TILES,     /* SIZE dimensions: one tile from two others */
    HALO,      /* SIZE dimensions: a stencil on tiles, each read with a border of its neighbours */
    OVERLAP,   /* SIZE dimensions: boxes of any size, anywhere */
    VALUE,     /* takes a struct small_value */
    BIG_VALUE, /* takes a struct big_value */
    SCRATCH,   /* uses a struct big_value as its workspace */
    RELEASE,   /* fills a new buffer, which a second task reads, and which is then freed */
    NESTED,    /* a task submits each round, on one group of cells */
    THREADS,   /* a thread submits each round, on one group of cells */
    WAIT_ON,   /* the program reads the result of each round's first task, while the others go on */
    SCOPE,     /* a round's tasks are independent, and a library's kind of wait follows */
    FORK_JOIN, /* a round's tasks are independent, and a wait follows */
    WAKE,      /* the same, after a pause that puts the workers to sleep */
    /* The rest are OpenMP's constructs. A round's tasks or iterations are independent. */
    LOOP,         /* a round is a `parallel for` */
    TASKLOOP,     /* a round is a `taskloop` */
    REGION,       /* each round's tasks have a parallel region of their own */
    EMPTY_REGION, /* in place of each task */
    BARRIER,      /* likewise */
    FEATURE_COUNT
};

#define FEATURE_BIT(feature) (1U << (feature))
#define COMMON_FEATURES (FEATURE_BIT(LOOP) - 1)

enum { BINS = 300, GROUP_WORDS = 8 * 53, MOST_PICKS = 100 };

struct small_value {
    uint64_t words[25];
};

struct big_value {
    uint64_t words[450];
};

struct job {
    enum feature feature;
    size_t tasks, round;
    long steps; /* of delay in each task */
    uint64_t *words;
    size_t word_count;
    uint32_t *picks; /* indices into `words`, `width` for each task; they start over after `period` tasks */
    size_t width, period;
    size_t dimensions, extent[3], ld, plane; /* of a tile and its grid, in words */
    uint64_t seen;                           /* a hash of what the program has read between rounds */
    double paused;                           /* seconds that do not count */
};

extern struct job job;

/* Exits if there is no such feature, or if SIZE does not suit it. */
void job_make(const char *feature, size_t size, size_t round, size_t tasks, long steps);
void job_free(void);

/* What the program does before and after the round that starts with task `first`. */
void round_open(void);
void round_close(size_t first);

static inline const uint32_t *job_pick(size_t task)
{
    return job.picks + task % job.period * job.width;
}

static inline const uint32_t *pick_next(const uint32_t *pick)
{
    pick += job.width;
    return pick == job.picks + job.period * job.width ? job.picks : pick;
}

static inline int pick_priority(const uint32_t *pick)
{
    return (int)(pick[0] / 8 % 7);
}

/* One word, for free(). */
uint64_t *buffer_new(void);

/* The tasks' bodies, compiled once for all runtimes. */
void gather_body(const uint32_t *pick);
void overwrite_body(const uint32_t *pick, uint64_t *out);
uint64_t pair_body(uint64_t value, uint64_t input); /* what those two write, given two picks */
void halo_body(const uint32_t *pick);
void add_body(const uint32_t *pick, uint64_t *sums, size_t count);
void absorb_body(const uint32_t *pick, const uint64_t *words, size_t count);
void scratch_body(const uint32_t *pick, struct big_value *scratch);

#ifdef __cplusplus
}
#endif

#endif
