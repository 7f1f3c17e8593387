/* A static schedule with no runtime. Each thread has a core, updates its own blocks in a fixed order, and
 * counts its tasks. It spins on another's count only where an edge crosses between them. */
#include <atomic>
#include <climits>
#include <cstdlib>
#include <numeric>
#include <sched.h>
#include <thread>

#include "adapters/edges.h"
#include "features/features.h"
#include "workloads/call.h"

/* Until that thread has done `count` tasks of the same period. One from the period before makes it 0 or less.
 */
struct wait {
    size_t thread;
    long count;
};

struct step {
    graph_task task;
    bool is_awaited;
    uint32_t wait_count;
};

struct lane {
    alignas(128) std::atomic<long> done;  /* tasks, up to the latest that is awaited */
    alignas(128) std::vector<step> steps; /* of one period */
    std::vector<wait> waits;              /* in the order of the steps */
    std::thread thread;                   /* the first lane's is the caller */
};

static std::vector<lane> lanes;
static const struct flow *built;
static cpu_set_t cores;

/* Periods over all runs so far. The threads leave when it is negative. */
alignas(128) static std::atomic<long> periods_wanted;

template <typename condition>
static inline void spin_until(condition is_met)
{
    /* There may be more threads than cores. */
    for (unsigned spins = 1; !is_met(); spins++)
        if (spins % 65536 == 0) sched_yield();
}

static void core_take(size_t thread)
{
    int core = -1;
    for (size_t left = 1 + thread % CPU_COUNT(&cores); left > 0;) left -= CPU_ISSET(++core, &cores) != 0;
    cpu_set_t one = {};
    CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
}

/* A lane without tasks counts nothing, and is never awaited. */
static long tasks_before(const lane &lane, long period)
{
    return period * (long)lane.steps.size();
}

static inline void blocks_prefetch(const struct flow *flow, const graph_task *task)
{
    __builtin_prefetch(flow_block(flow, task->out), 1);
    for (int i = 0; i < task->inputs; i++) __builtin_prefetch(flow_block(flow, task->in[i]));
}

static void periods_run(lane &own, long first, long end)
{
    const struct flow flow = *built;
    long done = tasks_before(own, first);
    /* A count's line is fetched only if what was last seen there is too little. */
    std::vector<long> seen(lanes.size());
    for (long period = first; period < end; period++) {
        const wait *wait = own.waits.data();
        for (const step &step : own.steps) {
            for (const struct wait *last = wait + step.wait_count; wait != last; wait++) {
                const lane &other = lanes[wait->thread];
                long needed = tasks_before(other, period) + wait->count, &count = seen[wait->thread];
                if (count < needed)
                    spin_until(
                        [&] { return (count = other.done.load(std::memory_order_acquire)) >= needed; });
            }
            if (&step != &own.steps.back()) blocks_prefetch(&flow, &(&step)[1].task);
            task_call(&flow, &step.task);
            done++;
            if (step.is_awaited) own.done.store(done, std::memory_order_release);
        }
    }
    own.done.store(done, std::memory_order_release);
}

static void thread_main(size_t thread)
{
    core_take(thread);
    for (long first = 0, end;; first = end) {
        spin_until([&] { return (end = periods_wanted) != first; });
        if (end < 0) return;
        periods_run(lanes[thread], first, end);
    }
}

/* The program's, or with BENCH_BY_DEPTH that of the longest path to each task, which leaves more time for an
 * edge to cross in a graph that has no structure. */
static std::vector<size_t> order_choose(const edge_list &edges, size_t length)
{
    std::vector<size_t> order(length), depths(length);
    std::iota(order.begin(), order.end(), 0);
    if (!getenv("BENCH_BY_DEPTH")) return order;
    for (size_t i = 0; i < length; i++)
        for (uint32_t k = edges.first[i]; k < edges.first[i + 1]; k++)
            depths[i] = std::max(depths[i], depths[edges.predecessors[k]] + 1);
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return depths[a] < depths[b]; });
    return order;
}

/* The second of two periods has all the edges that any later one has. A wait that an earlier one
 * covers is left out. */
static void waits_find(const edge_list &edges, const std::vector<size_t> &order,
                       const std::vector<wait> &places)
{
    size_t length = order.size();
    std::vector<long> covered(lanes.size() * lanes.size(), LONG_MIN);
    for (size_t i : order) {
        lane &own = lanes[places[i].thread];
        for (uint32_t k = edges.first[length + i]; k < edges.first[length + i + 1]; k++) {
            wait wait = places[edges.predecessors[k] % length];
            lane &other = lanes[wait.thread];
            step &awaited = other.steps[wait.count - 1];
            if (edges.predecessors[k] < length) wait.count -= tasks_before(other, 1);
            long &latest = covered[places[i].thread * lanes.size() + wait.thread];
            if (&other == &own || wait.count <= latest) continue;
            latest = wait.count;
            awaited.is_awaited = true;
            own.waits.push_back(wait);
            own.steps[places[i].count - 1].wait_count++;
        }
    }
}

static void schedule_build(const struct flow *flow)
{
    built = flow;
    edge_list edges = edges_find(&flow->graph, 2 * flow->tasks, 0);
    std::vector<size_t> order = order_choose(edges, flow->tasks);
    std::vector<wait> places(flow->tasks); /* what awaits each task */
    for (size_t i : order) {
        const graph_task *task = graph_task_at(&flow->graph, i);
        size_t thread = graph_owner(&flow->graph, task->out, lanes.size());
        lanes[thread].steps.push_back({*task, false, 0});
        places[i] = {thread, tasks_before(lanes[thread], 1)};
    }
    waits_find(edges, order, places);
    for (size_t i = 1; i < lanes.size(); i++) lanes[i].thread = std::thread(thread_main, i);
    core_take(0);
}

static void schedule_rerun(size_t times)
{
    long first = periods_wanted.fetch_add((long)times), end = first + (long)times;
    periods_run(lanes[0], first, end);
    for (const lane &lane : lanes) spin_until([&] { return lane.done == tasks_before(lane, end); });
}

static void schedule_discard()
{
    periods_wanted = -1;
    for (size_t i = 1; i < lanes.size(); i++) lanes[i].thread.join();
}

static void lanes_make(int threads)
{
    sched_getaffinity(0, sizeof cores, &cores);
    lanes = std::vector<lane>(threads);
}

const struct adapter adapter = {lanes_make, nullptr,        nullptr,        nullptr,          nullptr,
                                nullptr,    schedule_build, schedule_rerun, schedule_discard, 1};
const struct features features = {};
