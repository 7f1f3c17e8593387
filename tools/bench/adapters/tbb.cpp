/* oneTBB finds no dependences from data, so there is only recursion here. */
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>
#include <optional>

using call_group = tbb::task_group;

#include "workloads/recursion.h"

static std::optional<tbb::global_control> thread_limit;

static inline void calls_begin(enum recursion /*unused*/)
{
}

static inline void call_spawn(call_group *children, enum recursion recursion, long n, long *result)
{
    children->run([=] { call_bodies[recursion](n, result); });
}

static inline void calls_join(call_group *children, enum recursion /*unused*/)
{
    children->wait();
}

static void runtime_start(int threads)
{
    thread_limit.emplace(tbb::global_control::max_allowed_parallelism, threads);
}

static void runtime_stop()
{
    thread_limit.reset();
}

const struct adapter adapter = {runtime_start, runtime_stop, nullptr, nullptr, nullptr, recursion_root};
