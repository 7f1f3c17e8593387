#include <stdlib.h>

#include "features/features.h"
#include "workloads/rounds.h"

static inline void pick_submit(const uint32_t *pick)
{
    static struct big_value value;
    uint64_t *out = job.words + pick[0];
    switch (job.feature) {
    case OUT:
        overwrite_body(pick, out);
        break;
    case COMMUTE:
        add_body(pick, out, 1);
        break;
    case REDUCE:
    case HISTOGRAM:
        add_body(pick, job.words, job.feature == REDUCE ? 1 : BINS);
        break;
    case HALO:
        halo_body(pick);
        break;
    case VALUE:
    case BIG_VALUE:
    case SCRATCH:
        scratch_body(pick, &value);
        break;
    case RELEASE: {
        uint64_t *buffer = buffer_new();
        overwrite_body(pick, buffer);
        absorb_body(pick, buffer, 1);
        free(buffer);
        break;
    }
    case EMPTY_REGION:
    case BARRIER:
        break;
    default:
        gather_body(pick);
    }
}

static inline void round_run(size_t first)
{
    round_submit(first);
}

const struct features features = {~0U, .run = rounds_run};
