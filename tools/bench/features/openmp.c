/* OpenMP has no regions, so a tile is known by its first word, and a stencil names each neighbour. */
#include <omp.h>
#include <stdlib.h>

#include "adapters/taskwait.h"
#include "features/features.h"
#include "workloads/rounds.h"

/* NOLINTBEGIN(bugprone-branch-clone, bugprone-macro-parentheses): the linter sees no pragmas */
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define TASK(clauses, call) PRAGMA(omp task clauses) call
#define UPDATES depend(inout : words[pick[0]])
#define READS(i) depend(in : words[pick[i]])
#define READS_ALL depend(iterator(int i = 1 : width), in : words[pick[i]])

static inline void pick_submit(const uint32_t *pick)
{
    static struct small_value small;
    static struct big_value big;
    uint64_t *words = job.words;
    int width = (int)job.width;
    switch (job.feature) {
    case INOUT:
    case WAIT_ON:
        TASK(UPDATES, gather_body(pick));
        break;
    case IN:
    case AFTER:
    case NESTED:
    case THREADS:
        TASK(UPDATES READS(1), gather_body(pick));
        break;
    case OUT:
        TASK(depend(out : words[pick[0]]) READS(1), overwrite_body(pick, words + pick[0]));
        break;
    case COMMUTE:
        TASK(depend(mutexinoutset : words[pick[0]]), add_body(pick, words + pick[0], 1));
        break;
    case PRIORITY:
        TASK(UPDATES READS(1) priority(pick_priority(pick)), gather_body(pick));
        break;
    case GATHER:
    case TILES:
        TASK(UPDATES READS_ALL, gather_body(pick));
        break;
    case HALO:
        TASK(UPDATES READS_ALL, halo_body(pick));
        break;
    case VALUE:
        value_stamp(pick, WORDS_OF(small));
        TASK(UPDATES firstprivate(small), absorb_body(pick, WORDS_OF(small)));
        break;
    case BIG_VALUE:
        value_stamp(pick, WORDS_OF(big));
        TASK(UPDATES firstprivate(big), absorb_body(pick, WORDS_OF(big)));
        break;
    case SCRATCH:
#pragma omp task depend(inout : words[pick[0]])
    {
        struct big_value on_stack;
        scratch_body(pick, &on_stack);
    } break;
    case RELEASE: {
        uint64_t *buffer = buffer_new();
        TASK(depend(out : buffer[0]) READS(1), overwrite_body(pick, buffer));
        TASK(depend(in : buffer[0]) UPDATES, absorb_body(pick, buffer, 1));
        TASK(depend(inout : buffer[0]), free(buffer));
        break;
    }
    default:
        TASK(, gather_body(pick));
    }
    (void)width;
    taskwait_if_due();
}

#define ROUND_REDUCE(sums, address, count)                                               \
    PRAGMA(omp taskgroup task_reduction(+ : sums))                                       \
    for (size_t left = job.round; left > 0; left--, pick = pick_next(pick)) {            \
        TASK(in_reduction(+ : sums) firstprivate(pick), add_body(pick, address, count)); \
    }

static inline void round_run(size_t first)
{
    const uint32_t *pick = job_pick(first);
    uint64_t *words = job.words;
    if (job.feature == REDUCE) {
        uint64_t sum = 0;
        ROUND_REDUCE(sum, &sum, 1)
        words[0] += sum;
    } else if (job.feature == HISTOGRAM) {
        uint64_t bins[BINS] = {0};
        ROUND_REDUCE(bins, bins, BINS)
        for (int i = 0; i < BINS; i++) words[i] += bins[i];
    } else if (job.feature == NESTED) {
#pragma omp task depend(inout : words[pick[0] - pick[0] % GROUP_WORDS])
        {
            round_submit(first);
#pragma omp taskwait
        }
    } else if (job.feature == SCOPE) {
#pragma omp taskgroup
        round_submit(first);
    } else if (job.feature == WAIT_ON) {
        round_submit(first);
#pragma omp taskwait depend(in : words[pick[0]])
    } else if (job.feature == LOOP) {
#pragma omp parallel for
        for (size_t i = 0; i < job.round; i++) gather_body(job_pick(first + i));
    } else if (job.feature == TASKLOOP) {
#pragma omp taskloop
        for (size_t i = 0; i < job.round; i++) gather_body(job_pick(first + i));
    } else if (job.feature == REGION) {
#pragma omp parallel
#pragma omp single
        round_submit(first);
    } else {
        round_submit(first);
#pragma omp taskwait
    }
}

/* NOLINTEND(bugprone-branch-clone, bugprone-macro-parentheses) */

static void job_run(void)
{
    if (job.feature == THREADS) {
#pragma omp parallel num_threads(job.tasks / job.round)
        round_submit(omp_get_thread_num() * job.round);
    } else if (job.feature == EMPTY_REGION) {
        for (size_t left = job.tasks; left > 0; left--) {
#pragma omp parallel
            __asm__ volatile(""); /* or the compiler drops the region */
        }
    } else if (job.feature == BARRIER) {
#pragma omp parallel
        for (size_t left = job.tasks; left > 0; left--) {
#pragma omp barrier
        }
    } else if (job.feature == LOOP ||
               job.feature == REGION) { // NOLINT(bugprone-branch-clone): pragmas differ
        rounds_run();
    } else {
#pragma omp parallel
#pragma omp master
        rounds_run();
    }
}

const struct features features = {~FEATURE_BIT(OVERLAP), .run = job_run};
