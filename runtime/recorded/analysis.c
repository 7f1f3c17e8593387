#include "runtime/recorded/analysis.h"

#include "runtime/graph/insert.h"
#include "runtime/graph/reduction.h"

/* Both copies have all their records at once, in one context. */
enum { MOST_TASKS = 1 << 19 };
/* No window limits the regions that are live together, and those that all overlap cost their square. */
enum { OVERLAPS_PER_TASK = 256, FREE_OVERLAPS = 1 << 20 };

#define NO_NODE UINT32_MAX

/* Nothing finishes here, so a task's order is its place in `issued`. */
struct scratch {
    struct context context;
    size_t second_from, count;  /* in orders */
    struct task **submitted[2]; /* each copy's task for each submission */
    uint32_t *node_of;          /* by order; a first copy has the node of the second */
    size_t overlaps_left;
};

static struct task *task_at(const struct scratch *scratch, size_t order)
{
    return context_task(&scratch->context, scratch->context.issued.at[order]);
}

static bool is_combiner(const struct task *task)
{
    return task->kernel == &reduction_combiner;
}

static struct reduction *combined_by(const struct task *combiner)
{
    return *(struct reduction **)combiner->arg[1];
}

static bool insert_copy(struct scratch *scratch, const struct weft_graph *graph, struct task **tasks)
{
    struct context *context = &scratch->context;
    for (size_t i = 0; i < graph->submissions.count; i++) {
        const struct submission *submission = &graph->submissions.at[i];
        struct request request = {
            .kernel = submission->kernel, .items = submission->data, .count = submission->item_count};
        request_scan(&request);
        request.places = WEFT_PLACE_CPU;
        bool ready;
        if (!graph_consult(context, &context->parent_submitter, &request) ||
            __builtin_sub_overflow(scratch->overlaps_left,
                                   context->regions.overlaps_met + context->predecessors.count,
                                   &scratch->overlaps_left) ||
            !(tasks[i] = graph_insert(context, &context->parent_submitter, &request, &ready)))
            return false;
    }
    return graph_close_reductions(context, NULL);
}

static void scratch_free(struct scratch *scratch)
{
    struct context *context = &scratch->context;
    while (context->reductions.all.count) {
        struct reduction *open = reduction_of(context->reductions.all.at[0]);
        reduction_seal(context, open);
        free(open);
    }
    for (size_t order = 0; order < context->issued.count; order++) {
        struct task *task = task_at(scratch, order);
        if (is_combiner(task) && !combined_by(task)->is_kept) free(combined_by(task));
        atomic_fetch_or(&task->state, STATE_DONE);
    }
    context_clear(context);
    free(scratch->submitted[0]);
    free(scratch->submitted[1]);
    free(scratch->node_of);
}

/* ---- Nodes and edges ---- */

static struct task *next_successor(struct task *task, struct successor_cursor *cursor)
{
    return task_next_successor(task, load_relaxed(&task->state), cursor);
}

/* A join of the first copy that the second follows becomes a node too, before all others. Returns how many
 * nodes there are. */
static size_t number_nodes(struct scratch *scratch, size_t submissions)
{
    uint32_t *node_of = scratch->node_of, count = 0;
    for (size_t order = scratch->second_from; order-- > 0;) {
        struct task *task = task_at(scratch, order), *successor;
        node_of[order] = NO_NODE;
        for (struct successor_cursor cursor = {0};
             task_is_join(task) && (successor = next_successor(task, &cursor));)
            if (successor->job.order >= scratch->second_from || node_of[successor->job.order] != NO_NODE)
                node_of[order] = 0;
    }
    for (size_t order = 0; order < scratch->count; order++)
        if (order >= scratch->second_from || node_of[order] != NO_NODE) node_of[order] = count++;
    for (size_t i = 0; i < submissions; i++) {
        const struct task *first = scratch->submitted[0][i], *second = scratch->submitted[1][i];
        node_of[first->job.order] = node_of[second->job.order];
        for (uint32_t j = 0; j < first->access_count; j++)
            if (first->accesses[j].mode == WEFT_REDUCE)
                node_of[first->accesses[j].reduction->combiner->job.order] =
                    node_of[second->accesses[j].reduction->combiner->job.order];
    }
    return count;
}

static bool is_node(const struct scratch *scratch, const struct task *task)
{
    return task->job.order >= scratch->second_from ||
           (task_is_join(task) && scratch->node_of[task->job.order] != NO_NODE);
}

/* It only counts until the node has its list. */
static void edge_add(struct analysis *analysis, uint32_t from, uint32_t to, bool is_carried)
{
    weft_node *node = &analysis->nodes[to];
    uint32_t *carried_count = &analysis->details[to].carried_count;
    if (node->predecessors)
        analysis->edges[node->predecessors - analysis->edges + node->predecessor_count + *carried_count] =
            from;
    ++*(is_carried ? carried_count : &node->predecessor_count);
}

static void edges_add(struct analysis *analysis, const struct scratch *scratch, bool carried)
{
    const uint32_t *node_of = scratch->node_of;
    for (size_t order = 0; order < scratch->count; order++) {
        struct task *task = task_at(scratch, order), *successor;
        if (node_of[order] == NO_NODE) continue;
        bool is_first_copy = !is_node(scratch, task);
        for (struct successor_cursor cursor = {0};
             is_first_copy == carried && (successor = next_successor(task, &cursor));)
            if (is_node(scratch, successor))
                edge_add(analysis, node_of[order], node_of[successor->job.order], carried);
        /* A member uses the same copy in each repetition. */
        for (uint32_t i = 0; carried && !is_first_copy && i < task->access_count; i++)
            if (task->accesses[i].mode == WEFT_REDUCE)
                edge_add(analysis, node_of[task->accesses[i].reduction->combiner->job.order], node_of[order],
                         true);
    }
}

static bool edges_find(struct analysis *analysis, const struct scratch *scratch)
{
    edges_add(analysis, scratch, false);
    edges_add(analysis, scratch, true);
    size_t count = 0;
    for (size_t i = 0; i < analysis->count; i++)
        count += analysis->nodes[i].predecessor_count + analysis->details[i].carried_count;
    uint32_t *list = analysis->edges = malloc((count + 1) * sizeof *list);
    if (!list) return false;
    for (size_t i = 0; i < analysis->count; i++) {
        analysis->nodes[i].predecessors = list;
        list += analysis->nodes[i].predecessor_count + analysis->details[i].carried_count;
        analysis->nodes[i].predecessor_count = analysis->details[i].carried_count = 0;
    }
    edges_add(analysis, scratch, false);
    edges_add(analysis, scratch, true);
    return true;
}

/* ---- Steps ---- */

/* Where a task's arguments and values lie in its record. */
struct layout {
    size_t arg_count, value_bytes, alignment;
};

static struct layout layout_of(const struct task *task, const struct submission *submission)
{
    struct layout layout = {.arg_count = 2, .alignment = sizeof(uint64_t)};
    if (submission) {
        struct request request = {.items = submission->data, .count = submission->item_count};
        request_scan(&request);
        layout.arg_count = request.args;
        for (const weft_item *item = request.items; item != request.items + request.count; item++)
            if (item->tag.kind == WEFT_ITEM_VALUE)
                layout.alignment = size_max(layout.alignment, (size_t)1 << item->tag.mode);
    }
    layout.value_bytes = (size_t)((char *)task->accesses - (char *)(task->arg + layout.arg_count));
    return layout;
}

/* Returns the end of the copy. Each value keeps its alignment. */
static unsigned char *arguments_copy(struct step *step, const struct task *task, struct layout layout,
                                     unsigned char *to)
{
    size_t bytes = layout.arg_count * sizeof(void *) + layout.value_bytes;
    to += ((uintptr_t)task->arg - (uintptr_t)to) & (layout.alignment - 1);
    step->arg = memcpy(to, task->arg, bytes);
    for (size_t i = 0; i < layout.arg_count; i++) {
        size_t offset = (uintptr_t)step->arg[i] - (uintptr_t)task->arg;
        if (offset < bytes) step->arg[i] = to + offset;
    }
    step->arg_count = (uint32_t)layout.arg_count;
    step->value_words = (uint32_t)(layout.value_bytes / sizeof(uint64_t));
    return mempcpy(to + bytes, step->arg + layout.arg_count, layout.value_bytes);
}

/* Returns the end of the copy. */
static unsigned char *accesses_copy(struct step *step, const struct task *task, unsigned char *to)
{
    step->accesses = memcpy(to, task->accesses, task->access_count * sizeof(struct access));
    struct shape *shapes = (struct shape *)(step->accesses + task->access_count);
    for (uint32_t i = 0; i < task->access_count; i++)
        if (task->accesses[i].shape)
            step->accesses[i].shape = memcpy(&shapes[i], task->accesses[i].shape, sizeof *shapes);
    return (unsigned char *)(shapes + task->access_count);
}

static uintptr_t largest_output(const struct task *task)
{
    const struct shape *largest = NULL;
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++)
        if (access_writes(access) && access->mode != WEFT_REDUCE &&
            (!largest || shape_bytes(access->shape) > shape_bytes(largest)))
            largest = access->shape;
    return largest ? largest->base : 0;
}

static bool steps_reserve(struct analysis *analysis, const struct scratch *scratch,
                          const struct weft_graph *graph)
{
    size_t argument_bytes = 1, accesses = 1, combiners = 0;
    for (size_t order = scratch->second_from, next = 0; order < scratch->count; order++) {
        const struct task *task = task_at(scratch, order);
        if (task_is_join(task)) continue;
        struct layout layout = layout_of(task, is_combiner(task) ? NULL : &graph->submissions.at[next++]);
        argument_bytes += layout.arg_count * sizeof(void *) + 2 * layout.value_bytes + layout.alignment;
        accesses += task->access_count;
        combiners += is_combiner(task);
    }
    analysis->arguments = malloc(argument_bytes);
    analysis->accesses = malloc(accesses * (sizeof(struct access) + sizeof(struct shape)));
    return analysis->arguments && analysis->accesses && vector_reserve(&analysis->reductions, combiners);
}

static void steps_fill(struct analysis *analysis, const struct scratch *scratch,
                       const struct weft_graph *graph, const uint32_t *kinds)
{
    for (size_t i = 0; i < analysis->count; i++) analysis->nodes[i].kind = WEFT_NODE_JOINS;
    unsigned char *arguments = analysis->arguments, *accesses = analysis->accesses;
    for (size_t order = scratch->second_from, next = 0; order < scratch->count; order++) {
        const struct task *task = task_at(scratch, order);
        if (task_is_join(task)) continue;
        uint32_t node = scratch->node_of[order];
        analysis->nodes[node].output = largest_output(task);
        analysis->nodes[node].kind = is_combiner(task) ? WEFT_NODE_COMBINES : kinds[next];
        analysis->details[node].priority = task->job.priority;
        struct step *step = &analysis->details[node].step;
        *step = (struct step){.kernel = task->kernel,
                              .file = task->file,
                              .touched_bytes = task->touched_bytes,
                              .access_count = task->access_count,
                              .line = task->line,
                              .node = node,
                              .flags = task->flags | TASK_STRAND,
                              .read_args = task->read_args,
                              .written_args = task->written_args,
                              .size_class = task->size_class};
        struct layout layout = layout_of(task, is_combiner(task) ? NULL : &graph->submissions.at[next++]);
        arguments = arguments_copy(step, task, layout, arguments);
        accesses = accesses_copy(step, task, accesses);
        if (!is_combiner(task)) continue;
        combined_by(task)->is_kept = true;
        vector_push_reserved(&analysis->reductions, combined_by(task));
    }
}

static bool analyse(struct analysis *analysis, struct scratch *scratch, const struct weft_graph *graph)
{
    size_t submissions = graph->submissions.count;
    for (int copy = 0; copy < 2; copy++) {
        scratch->second_from = scratch->count;
        scratch->submitted[copy] = malloc(submissions * sizeof(struct task *));
        if (!scratch->submitted[copy] || !insert_copy(scratch, graph, scratch->submitted[copy])) return false;
        scratch->count = scratch->context.issued.count;
    }
    if (!(scratch->node_of = malloc(scratch->count * sizeof(uint32_t)))) return false;
    analysis->count = number_nodes(scratch, submissions);
    analysis->nodes = calloc(analysis->count, sizeof *analysis->nodes);
    analysis->details = calloc(analysis->count, sizeof *analysis->details);
    return analysis->nodes && analysis->details && edges_find(analysis, scratch) &&
           steps_reserve(analysis, scratch, graph);
}

bool analysis_make(struct analysis *analysis, const struct weft_graph *graph, const uint32_t *kinds)
{
    if (graph->submissions.count > MOST_TASKS) return false;
    struct scratch scratch = {.overlaps_left = FREE_OVERLAPS + OVERLAPS_PER_TASK * graph->submissions.count};
    context_init(&scratch.context);
    bool is_made = analyse(analysis, &scratch, graph);
    if (is_made) steps_fill(analysis, &scratch, graph, kinds);
    scratch_free(&scratch);
    if (!is_made) analysis_clear(analysis);
    return is_made;
}

void analysis_clear(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->reductions.count; i++) free(analysis->reductions.at[i]);
    vector_free(&analysis->reductions);
    free(analysis->nodes);
    free(analysis->details);
    free(analysis->edges);
    free(analysis->arguments);
    free(analysis->accesses);
    *analysis = (struct analysis){0};
}
