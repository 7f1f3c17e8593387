/* The features that need no dependences. */
#include <array>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/task_group.h>
#include <utility>

#include "features/features.h"
#include "workloads/rounds.h"

using bins = std::array<uint64_t, BINS>;
using private_bins =
    tbb::enumerable_thread_specific<bins, tbb::cache_aligned_allocator<bins>, tbb::ets_key_per_instance>;

static tbb::task_group *group;
static private_bins *sums;
static size_t sum_count;

static inline void pick_submit(const uint32_t *pick)
{
    if (sum_count)
        group->run([pick] { add_body(pick, sums->local().data(), sum_count); });
    else
        group->run([pick] { gather_body(pick); });
}

static inline void round_run(size_t first)
{
    round_submit(first);
    group->wait();
    if (!sum_count) return;
    for (bins &part : *sums)
        for (size_t i = 0; i < sum_count; i++) job.words[i] += std::exchange(part[i], 0);
}

static void job_run()
{
    tbb::task_group tasks;
    private_bins parts;
    group = &tasks;
    sums = &parts;
    sum_count = job.feature == HISTOGRAM ? BINS : job.feature == REDUCE ? 1 : 0;
    rounds_run();
    group = nullptr;
    sums = nullptr;
}

const struct features features = {FEATURE_BIT(REDUCE) | FEATURE_BIT(HISTOGRAM) | FEATURE_BIT(SCOPE) |
                                      FEATURE_BIT(FORK_JOIN) | FEATURE_BIT(WAKE),
                                  job_run, nullptr, nullptr};
