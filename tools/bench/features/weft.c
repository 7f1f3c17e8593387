#include <stdlib.h>
#include <weft.h>

#include "features/features.h"
#include "status.h"
#include "workloads/threads.h"

#define KERNEL(kernel, call)                                   \
    static void kernel##_cpu(void *const *arg)                 \
    {                                                          \
        const uint32_t *pick = weft_arg(arg, 0, const void *); \
        call;                                                  \
    }                                                          \
    static weft_kernel kernel = {.name = #kernel, .cpu = kernel##_cpu};

KERNEL(gather, gather_body(pick))
KERNEL(overwrite, overwrite_body(pick, arg[1]))
KERNEL(halo, halo_body(pick))
KERNEL(add, add_body(pick, arg[1], 1))
KERNEL(histogram, add_body(pick, arg[1], BINS))
KERNEL(absorb, absorb_body(pick, arg[1], 1))
KERNEL(absorb_small, absorb_body(pick, WORDS_OF(weft_arg(arg, 1, struct small_value))))
KERNEL(absorb_big, absorb_body(pick, WORDS_OF(weft_arg(arg, 1, struct big_value))))
KERNEL(scratch, scratch_body(pick, arg[1]))
KERNEL(parent, round_submit((size_t)(pick - job.picks) / job.width))

#define TASK(kernel, ...) weft_task(&(kernel), weft_value(pick), __VA_ARGS__)
#define WORD(i) (job.words + pick[i])

static inline void gather_submit(const uint32_t *pick)
{
    static weft_item items[1 + MOST_PICKS];
    items[0] = weft_value(pick);
    items[1] = weft_inout(WORD(0), 1);
    for (size_t i = 1; i < job.width; i++) items[1 + i] = weft_in(WORD(i), 1);
    weft_submit(&gather, items, 1 + job.width);
}

/* A box of the job's grid, `more` words larger than a tile along each axis. */
#define BOX(mode, p, more)                                                                              \
    (job.dimensions == 1   ? weft_##mode(p, job.extent[0] + (more))                                     \
     : job.dimensions == 2 ? weft_##mode##2d(p, job.extent[0] + (more), job.extent[1] + (more), job.ld) \
                           : weft_##mode##3d(p, job.extent[0] + (more), job.extent[1] + (more),         \
                                             job.extent[2] + (more), job.ld, job.plane))

static inline void boxes_submit(const uint32_t *pick)
{
    size_t corner = 1 + (job.dimensions > 1 ? job.ld : 0) + (job.dimensions > 2 ? job.plane : 0);
    if (job.feature == TILES)
        TASK(gather, BOX(inout, WORD(0), 0), BOX(in, WORD(1), 0), BOX(in, WORD(2), 0));
    else if (job.feature == HALO)
        TASK(halo, BOX(inout, WORD(0), 0), BOX(in, WORD(1) - corner, 2));
    else
        TASK(gather, BOX(inout, WORD(0), -(size_t)(pick[1] % 4)), BOX(in, WORD(1), -(size_t)(pick[0] % 4)));
}

static inline void pick_submit(const uint32_t *pick)
{
    static struct small_value small;
    static struct big_value big;
    switch (job.feature) {
    case IN:
    case NESTED:
    case THREADS:
        TASK(gather, weft_inout(WORD(0), 1), weft_in(WORD(1), 1));
        break;
    case OUT:
        TASK(overwrite, weft_out(WORD(0), 1), weft_in(WORD(1), 1));
        break;
    case COMMUTE:
        TASK(add, weft_commute(WORD(0), 1));
        break;
    case REDUCE:
        TASK(add, weft_reduce(job.words, 1, &weft_sum_u64));
        break;
    case HISTOGRAM:
        TASK(histogram, weft_reduce(job.words, BINS, &weft_sum_u64));
        break;
    case AFTER:
        TASK(gather, weft_inout(WORD(0), 1), weft_after(weft_in(WORD(1), 1)));
        break;
    case PRIORITY:
        TASK(gather, weft_inout(WORD(0), 1), weft_in(WORD(1), 1), weft_priority(pick_priority(pick)));
        break;
    case GATHER:
        gather_submit(pick);
        break;
    case TILES:
    case HALO:
    case OVERLAP:
        boxes_submit(pick);
        break;
    case VALUE:
        value_stamp(pick, WORDS_OF(small));
        TASK(absorb_small, weft_value(small), weft_inout(WORD(0), 1));
        break;
    case BIG_VALUE:
        value_stamp(pick, WORDS_OF(big));
        TASK(absorb_big, weft_value(big), weft_inout(WORD(0), 1));
        break;
    case SCRATCH:
        TASK(scratch, weft_scratch(sizeof big), weft_inout(WORD(0), 1));
        break;
    case RELEASE: {
        uint64_t *buffer = buffer_new();
        TASK(overwrite, weft_out(buffer, 1), weft_in(WORD(1), 1));
        TASK(absorb, weft_in(buffer, 1), weft_inout(WORD(0), 1));
        weft_release(buffer, 1, free);
        break;
    }
    default:
        TASK(gather, weft_inout(WORD(0), 1));
    }
}

static inline void round_run(size_t first)
{
    const uint32_t *pick = job_pick(first);
    if (job.feature == NESTED) {
        TASK(parent, weft_inout(WORD(0) - pick[0] % GROUP_WORDS, GROUP_WORDS));
        return;
    }
    if (job.feature == SCOPE) status_check(weft_scope_begin());
    round_submit(first);
    status_check(job.feature == WAIT_ON ? weft_wait_on(weft_in(WORD(0), 1))
                 : job.feature == SCOPE ? weft_scope_end()
                                        : weft_wait());
}

static void job_run(void)
{
    job.feature == THREADS ? submitters_run() : rounds_run();
    status_check(weft_wait());
}

const struct features features = {COMMON_FEATURES, .run = job_run};
