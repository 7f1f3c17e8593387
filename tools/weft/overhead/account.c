#include "account.h"

#include <math.h>

static double seconds(int64_t ns)
{
    return (double)ns * 1e-9;
}

/* A change in the number of busy workers, or of ready tasks. */
struct change {
    int64_t time;
    int busy, ready;
};

static int change_compare(const void *first, const void *second)
{
    return ORDER_OF(((const struct change *)first)->time, ((const struct change *)second)->time);
}

static void span_add(GArray *changes, int64_t start, int64_t end, int busy, int ready)
{
    struct change both[] = {{start, busy, ready}, {end, -busy, -ready}};
    if (start < end) g_array_append_vals(changes, both, 2);
}

static bool lane_is_cpu(const struct trace_lane *lane)
{
    return lane->kind == TRACE_LANE_WORKER || lane->kind == TRACE_LANE_THREAD;
}

static void lane_account(const struct trace *trace, const struct trace_lane *lane, struct account *account,
                         GArray *changes)
{
    int64_t busy_from = 0, busy_to = 0;
    array_each (slice, lane->slices) {
        int64_t start = MAX(slice->start, trace->start), end = MIN(slice->end, trace->end);
        if (start >= end || slice->activity == TRACE_IN_SEARCH || slice->activity == TRACE_IN_SLEEP) continue;
        *(slice->activity == TRACE_IN_RUNTIME ? &account->lost : &account->work) += seconds(end - start);
        if (start > busy_to) {
            span_add(changes, busy_from, busy_to, 1, 0);
            busy_from = start;
        }
        busy_to = end;
    }
    span_add(changes, busy_from, busy_to, 1, 0);
}

struct account account_make(const struct trace *trace, const struct graph *graph)
{
    struct account account = {.workers = array_count(trace->workers),
                              .time = seconds(trace->end - trace->start)};
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct change));
    array_each (lane, trace->lanes)
        if (lane_is_cpu(lane)) lane_account(trace, lane, &account, changes);
    for (uint32_t i = 0; i < array_count(trace->steps); i++) {
        const struct trace_step *step = &array_at(trace->steps, i);
        if (step_has_run(step) && step->lane != TRACE_NONE &&
            lane_is_cpu(&array_at(trace->lanes, step->lane)))
            span_add(changes, array_at(graph->nodes, i).ready, step->start, 0, 1);
    }

    g_array_sort(changes, change_compare);
    const struct change *change = (const struct change *)changes->data;
    int64_t idle = array_count(trace->workers), ready = 0;
    for (guint i = 1; i < changes->len; i++) {
        idle -= change[i - 1].busy;
        ready += change[i - 1].ready;
        account.lost += (double)MAX(0, MIN(idle, ready)) * seconds(change[i].time - change[i - 1].time);
    }
    return account;
}

struct runs accounts_compare(const struct account *accounts, int count)
{
    double least = INFINITY, least_work = 0, least_runs = 0;
    for (int i = 0; i < count; i++) least = fmin(least, accounts[i].workers);
    for (int i = 0; i < count; i++)
        if (accounts[i].workers == least) least_work += accounts[i].work, least_runs++;
    struct runs runs = runs_of_workers();
    for (const struct account *account = accounts; account < accounts + count; account++) {
        double growth = account->workers > least ? account->work - least_work / least_runs : 0;
        struct run run = {account->workers, account->time,
                          CLAMP((account->lost + growth) / account->workers, 0, account->time)};
        g_array_append_val(runs.list, run);
    }
    return runs;
}
