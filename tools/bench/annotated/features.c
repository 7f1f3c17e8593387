/* Built by weftcc: `in` as calls of a task function, and `out` as statement tasks. */
#include "features/features.h"
#include "status.h"
#include "workloads/rounds.h"

#pragma weft task inout(*out) in(*in)
static void gather(uint64_t *out, const uint64_t *in)
{
    *out = pair_body(*out, *in);
}

static inline void pick_submit(const uint32_t *pick)
{
    uint64_t first = pick[0], *out = job.words + first, *in = job.words + pick[1];
    if (job.feature == IN) {
        gather(out, in);
    } else {
#pragma weft task out(*out) in(*in)
        *out = pair_body(first, *in);
    }
}

static inline void round_run(size_t first)
{
    round_submit(first);
    status_check(weft_wait());
}

const struct features features = {FEATURE_BIT(IN) | FEATURE_BIT(OUT), .run = rounds_run};
