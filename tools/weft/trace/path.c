/* The longest path. A task's length, with its children, does not depend on what is outside it, so each family
 * is timed from its own start, children first. */
#include "tools/weft/trace/graph.h"

#include "tools/weft/trace/progress.h"

/* The path comes to a step from the end of a predecessor, or from the point where its caller went on after
 * the step before. That point is the call of a task, the end of an undeferred task's body, and the end of a
 * wait. */
struct timing {
    int64_t end;        /* from the start of its family; until that is timed, a task's length */
    int64_t body;       /* the length of a task up to the end of its body */
    uint32_t last_call; /* of that body, or TRACE_NONE */
    uint32_t after;     /* the predecessor that holds it up, or TRACE_NONE if its caller does */
    uint32_t previous;  /* the caller's step before */
    uint32_t last;      /* the child with which its length ends, or TRACE_NONE */
    bool timed, ends_in_body;
};

struct caller {
    int64_t time;
    uint32_t last, level;
};

struct measurer {
    const struct trace *trace;
    struct graph *graph;
    struct timing *timings;
    struct caller *threads; /* of the top level */
};

/* What the predecessors of a node impose on it. */
struct bound {
    int64_t time, done;
    uint32_t level, node;
};

static struct bound bound_of(const struct measurer *measurer, uint32_t node)
{
    struct bound bound = {.node = TRACE_NONE};
    graph_each_edge (from, measurer->graph, node) {
        const struct graph_node *before = &array_at(measurer->graph->nodes, from);
        bool is_task = from < array_count(measurer->trace->steps);
        if (measurer->timings[from].end >= bound.time) {
            bound.time = measurer->timings[from].end;
            bound.node = from;
        }
        bound.done = MAX(bound.done, before->done);
        bound.level = MAX(bound.level, before->level + is_task);
    }
    return bound;
}

/* A join is timed when a step first follows it. */
static void joins_time(struct measurer *measurer, uint32_t node)
{
    graph_each_edge (from, measurer->graph, node) {
        if (from < array_count(measurer->trace->steps) || measurer->timings[from].timed) continue;
        joins_time(measurer, from);
        struct bound bound = bound_of(measurer, from);
        struct graph_node *join = &array_at(measurer->graph->nodes, from);
        measurer->timings[from] = (struct timing){.end = bound.time, .after = bound.node, .timed = true};
        join->ready = join->done = bound.done;
        join->level = bound.level;
    }
}

static void step_time(struct measurer *measurer, uint32_t index, struct caller *caller)
{
    const struct trace_step *step = &array_at(measurer->trace->steps, index);
    struct graph_node *node = &array_at(measurer->graph->nodes, index);
    struct timing *timing = &measurer->timings[index];
    joins_time(measurer, index);
    struct bound bound = bound_of(measurer, index);
    caller->time += step->gap;
    timing->after = bound.time > caller->time ? bound.node : TRACE_NONE;
    timing->previous = caller->last;
    int64_t start = MAX(bound.time, caller->time);
    timing->end += start;
    if (step_is_undeferred(step)) caller->time = start + timing->body;
    node->level = MAX(bound.level, caller->level);
    node->ready = MAX(step->called, bound.done);
    if (step->start != TRACE_NEVER) node->ready = MIN(node->ready, step->start);
    node->done = MAX(node->done, MAX(node->ready, step->end));
    caller->last = index;
    if (step_is_task(step)) return;
    caller->time = timing->end;
    caller->level = node->level;
}

/* Returns the family's length, and sets how that ends. */
static int64_t family_time(struct measurer *measurer, uint32_t family, struct timing *whole)
{
    const struct trace *trace = measurer->trace;
    struct caller body = {.last = TRACE_NONE};
    int64_t length = 0, done = 0, own = family ? array_at(trace->steps, family - 1).own : 0;
    whole->last = TRACE_NONE;
    graph_each_member (index, measurer->graph, family) {
        const struct trace_step *step = &array_at(trace->steps, index);
        struct caller *caller = family ? &body : &measurer->threads[step->thread];
        if (!family && (caller->last == TRACE_NONE || step->called <= trace->start))
            caller->time = MAX(step->called - trace->start, 0) - step->gap;
        step_time(measurer, index, caller);
        own -= step->gap;
        done = MAX(done, array_at(measurer->graph->nodes, index).done);
        if (!step_is_task(step) || measurer->timings[index].end < length) continue;
        length = measurer->timings[index].end;
        whole->last = index;
    }
    if (!family) return length;
    array_at(measurer->graph->nodes, family - 1).done = done;
    whole->body = body.time + own;
    whole->last_call = body.last;
    whole->ends_in_body = whole->body >= length;
    if (whole->ends_in_body) whole->last = body.last;
    return MAX(length, whole->body);
}

/* Walks back through one family, and returns the time on the way that is its parent's own. Each task on the
 * way is listed, to have its own family walked in turn. */
static int64_t family_walk(struct measurer *measurer, const struct timing *whole, index_array *tasks)
{
    const struct trace *trace = measurer->trace;
    int64_t in_body = 0;
    bool from_end = !whole->ends_in_body;
    for (uint32_t node = whole->last; node != TRACE_NONE;) {
        struct timing *timing = &measurer->timings[node];
        bool is_join = node >= array_count(trace->steps);
        bool is_task = !is_join && step_is_task(&array_at(trace->steps, node));
        if (is_task && !from_end && step_is_undeferred(&array_at(trace->steps, node))) {
            timing->last = timing->last_call;
            timing->ends_in_body = from_end = true;
        }
        if (is_task && from_end) array_push(*tasks, node);
        from_end = is_join || (timing->after != TRACE_NONE && (from_end || !is_task));
        if (!from_end) in_body += array_at(trace->steps, node).gap;
        node = from_end ? timing->after : timing->previous;
    }
    return in_body;
}

static void path_mark(struct measurer *measurer, const struct timing *top)
{
    const struct trace *trace = measurer->trace;
    struct graph *graph = measurer->graph;
    index_array tasks;
    array_init(tasks);
    family_walk(measurer, top, &tasks);
    for (uint32_t i = 0; i < array_count(tasks); i++) {
        uint32_t index = array_at(tasks, i);
        const struct trace_step *task = &array_at(trace->steps, index);
        int64_t ns = family_walk(measurer, &measurer->timings[index], &tasks);
        if (measurer->timings[index].ends_in_body) {
            ns += task->own;
            graph_each_member (child, graph, index + 1) ns -= array_at(trace->steps, child).gap;
        }
        array_at(graph->critical_by_kernel, step_kernel(trace, task)) += ns;
        array_at(graph->nodes, index).critical = true;
    }
    graph->critical_tasks = array_count(tasks);
    array_free(tasks);
}

void graph_measure(struct graph *graph, const struct trace *trace)
{
    uint32_t count = array_count(trace->steps), thread_count = 1;
    array_each (step, trace->steps) thread_count = MAX(thread_count, step->thread + 1U);
    struct timing *timings = g_new0(struct timing, array_count(graph->nodes) + 1);
    struct caller *threads = g_new(struct caller, thread_count);
    for (uint32_t i = 0; i < thread_count; i++) threads[i] = (struct caller){.last = TRACE_NONE};
    struct measurer measurer = {trace, graph, timings, threads};
    for (uint32_t i = count; i-- > 0;) {
        progress_step("finding the critical path", count - i, count);
        if (step_is_task(&array_at(trace->steps, i)))
            timings[i].end = family_time(&measurer, i + 1, &timings[i]);
    }
    struct timing top = {0};
    graph->critical_ns = family_time(&measurer, 0, &top);
    if (trace->is_openmp) graph->critical_ns += trace->code_at_end;
    path_mark(&measurer, &top);
    g_free(timings);
    g_free(threads);
}
