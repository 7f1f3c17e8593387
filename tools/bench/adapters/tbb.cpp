/* oneTBB finds no dependences from data, so there is only recursion here. */
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>
#include <optional>

using fib_children = tbb::task_group;

#include "adapters/adapter.h"
#include "workloads/fib.h"

static std::optional<tbb::global_control> thread_limit;

static inline void fib_spawn(fib_children *children, int n, long *result)
{
    children->run([=] { fib_body(n, result); });
}

static inline void fib_join(fib_children *children)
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

const struct adapter adapter = {runtime_start, runtime_stop, nullptr, nullptr, nullptr, fib_root};
