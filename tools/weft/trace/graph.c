/* Edges from accesses, one family at a time, by the runtime's rule: of two regions that overlap, the smaller
 * links to the larger, and an access is noted in its own region and in the larger ones. */
#include "tools/weft/trace/graph.h"

#include "runtime/shape/index.h"
#include "tools/weft/trace/progress.h"

enum role { READER, WRITER, COMMUTER, REDUCER, ROLES };
enum { JOIN_ABOVE = 8 };
/* Regions that all overlap would cost the square of their number, so each access earns a bounded effort. */
enum { FIRST_CREDIT = 1 << 21, CREDIT_PER_ACCESS = 64 };

/* A list of nodes, as 1 + the index of its first link. */
typedef uint32_t list;
struct link {
    uint32_t value;
    list next;
};

struct region {
    struct index_entry entry;
    uint32_t number, known_as; /* in `regions`, and in the trace */
    list own[ROLES], inner[ROLES], larger;
};

struct deriver {
    const struct trace *trace;
    struct graph *graph;
    struct shape_index index;
    GPtrArray *regions; /* the first `region_count` are in use */
    uint32_t region_count;
    index_array region_of; /* by the trace's region: 1 + its number */
    ARRAY(struct link) links;
    index_array found;            /* the predecessors of the current step */
    index_array seen_by;          /* by node: 1 + the last step that found it */
    index_array unwaited, scopes; /* tasks, and the scopes that are open */
    int64_t credit;
};

#define list_each(item, deriver, first) \
    for (struct link item = {0, first}; \
         (item).next && ((item) = array_at((deriver)->links, (item).next - 1), true);)

static void list_add(struct deriver *deriver, list *first, uint32_t value)
{
    array_push(deriver->links, {value, *first});
    *first = array_count(deriver->links);
}

/* A long list that stays to be followed again is replaced by a join. */
static void list_shorten(struct deriver *deriver, list *first)
{
    struct graph *graph = deriver->graph;
    uint32_t count = 0, first_edge = array_count(graph->edges);
    list_each (link, deriver, *first) count++;
    if (count <= JOIN_ABOVE) return;
    list_each (link, deriver, *first) array_push(graph->edges, link.value);
    *first = 0;
    list_add(deriver, first, array_count(graph->nodes));
    array_push(graph->nodes, {.first_edge = first_edge, .edge_count = count});
    array_push(deriver->seen_by, 0);
}

static void regions_forget(struct deriver *deriver)
{
    for (; deriver->region_count; deriver->region_count--) {
        struct region *region = deriver->regions->pdata[deriver->region_count - 1];
        array_at(deriver->region_of, region->known_as) = 0;
        index_remove(&deriver->index, &region->entry);
    }
    array_resize(deriver->links, 0);
}

static void regions_link(struct deriver *deriver, struct region *added, struct region *old)
{
    if (shape_bytes(&added->entry.shape) <= shape_bytes(&old->entry.shape)) {
        list_add(deriver, &added->larger, old->number);
        return;
    }
    list_add(deriver, &old->larger, added->number);
    for (int role = 0; role < ROLES; role++) {
        list_shorten(deriver, &old->own[role]);
        list_each (link, deriver, old->own[role]) list_add(deriver, &added->inner[role], link.value);
    }
}

static struct region *region_find(struct deriver *deriver, uint32_t known_as)
{
    uint32_t *slot = &array_at(deriver->region_of, known_as);
    if (*slot) return deriver->regions->pdata[*slot - 1];
    if (deriver->region_count == deriver->regions->len)
        g_ptr_array_add(deriver->regions, g_new(struct region, 1));
    struct region *region = deriver->regions->pdata[deriver->region_count];
    *region = (struct region){.entry.shape = shape_normal(array_at(deriver->trace->regions, known_as).box),
                              .number = deriver->region_count,
                              .known_as = known_as};
    *slot = ++deriver->region_count;

    deriver->index.effort = 0;
    size_t hits = index_search(&deriver->index, &region->entry.shape);
    deriver->credit -= (int64_t)(hits + deriver->index.effort / 8);
    for (size_t i = 0; i < hits; i++)
        regions_link(deriver, region, container_of(deriver->index.hits.at[i], struct region, entry));
    if (!index_insert(&deriver->index, &region->entry)) g_error("out of memory");
    return region;
}

static enum role role_of(const struct trace_access *access)
{
    static const enum role roles[] = {[WEFT_IN] = READER,
                                      [WEFT_OUT] = WRITER,
                                      [WEFT_INOUT] = WRITER,
                                      [WEFT_COMMUTE] = COMMUTER,
                                      [WEFT_REDUCE] = REDUCER};
    return roles[access->mode];
}

static void history_follow(struct deriver *deriver, uint32_t step, list *history, enum role role, bool stays)
{
    for (enum role other = 0; other < ROLES; other++) {
        if (!history[other] || (other == role && role != WRITER)) continue;
        if (stays) list_shorten(deriver, &history[other]);
        list_each (link, deriver, history[other]) {
            if (array_at(deriver->seen_by, link.value) == step + 1) continue;
            array_at(deriver->seen_by, link.value) = step + 1;
            array_push(deriver->found, link.value);
        }
    }
}

static void accesses_follow(struct deriver *deriver, uint32_t index, const struct trace_step *step)
{
    if (deriver->credit < 0) {
        regions_forget(deriver);
        deriver->graph->partial = true;
        deriver->credit = 0;
    }
    deriver->credit += (int64_t)CREDIT_PER_ACCESS * step->access_count;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct trace_access *access = &array_at(deriver->trace->accesses, step->first_access + i);
        struct region *region = region_find(deriver, access->region);
        enum role role = role_of(access);
        bool stays = role != WRITER || !step_is_task(step);
        history_follow(deriver, index, region->own, role, stays);
        history_follow(deriver, index, region->inner, role, stays);
        list_each (link, deriver, region->larger) {
            history_follow(deriver, index, ((struct region *)deriver->regions->pdata[link.value])->own, role,
                           true);
            deriver->credit--;
        }
    }
}

static void accesses_note(struct deriver *deriver, uint32_t index, const struct trace_step *task)
{
    for (uint32_t i = 0; i < task->access_count; i++) {
        const struct trace_access *access = &array_at(deriver->trace->accesses, task->first_access + i);
        struct region *region = region_find(deriver, access->region);
        enum role role = role_of(access);
        if (role == WRITER) {
            memset(region->own, 0, sizeof region->own);
            memset(region->inner, 0, sizeof region->inner);
        }
        list_add(deriver, &region->own[role], index);
        list_each (link, deriver, region->larger)
            list_add(deriver, &((struct region *)deriver->regions->pdata[link.value])->inner[role], index);
    }
}

/* A task that another wait has covered is left out. A scope has only its own thread's tasks. */
static void wait_follow(struct deriver *deriver, const struct trace_step *wait)
{
    const struct trace *trace = deriver->trace;
    bool is_scope = wait->call == TRACE_CALL_SCOPE_END;
    uint32_t since = 0, from = array_count(deriver->unwaited);
    for (uint32_t i = array_count(deriver->scopes);
         is_scope && i-- > 0 && deriver->credit-- > -FIRST_CREDIT;) {
        if (array_at(trace->steps, array_at(deriver->scopes, i)).thread != wait->thread) continue;
        since = array_at(deriver->scopes, i);
        g_array_remove_index(deriver->scopes.array, i);
        break;
    }
    while (from && array_at(deriver->unwaited, from - 1) >= since) from--;
    uint32_t kept = from;
    for (uint32_t i = from; i < array_count(deriver->unwaited); i++) {
        uint32_t task = array_at(deriver->unwaited, i);
        if (is_scope && array_at(trace->steps, task).thread != wait->thread) {
            array_at(deriver->unwaited, kept++) = task;
        } else {
            array_push(deriver->found, task);
        }
    }
    array_resize(deriver->unwaited, kept);
}

static void step_derive(struct deriver *deriver, uint32_t index)
{
    struct graph *graph = deriver->graph;
    const struct trace_step *step = &array_at(deriver->trace->steps, index);
    array_resize(deriver->found, 0);
    accesses_follow(deriver, index, step);
    if (step_is_task(step)) {
        accesses_note(deriver, index, step);
        array_push(deriver->unwaited, index);
    } else if (step->call == TRACE_CALL_SCOPE_BEGIN) {
        array_push(deriver->scopes, index);
    } else if (step->call == TRACE_CALL_WAIT || step->call == TRACE_CALL_DRAIN ||
               step->call == TRACE_CALL_SCOPE_END) {
        wait_follow(deriver, step);
    }
    array_at(graph->nodes, index).first_edge = array_count(graph->edges);
    array_at(graph->nodes, index).edge_count = array_count(deriver->found);
    g_array_append_vals(graph->edges.array, deriver->found.array->data, array_count(deriver->found));
}

static void families_list(struct graph *graph, const struct trace *trace)
{
    uint32_t count = array_count(trace->steps);
    array_resize(graph->members, count);
    array_resize(graph->first_member, count + 2);
    array_each (step, trace->steps) array_at(graph->first_member, step->parent + 1)++;
    for (uint32_t i = 1; i < count + 2; i++)
        array_at(graph->first_member, i) += array_at(graph->first_member, i - 1);
    for (uint32_t i = count; i-- > 0;)
        array_at(graph->members, --array_at(graph->first_member, array_at(trace->steps, i).parent + 1)) = i;
}

static void edges_derive(struct graph *graph, const struct trace *trace)
{
    g_autoptr(GPtrArray) regions = g_ptr_array_new_with_free_func(g_free);
    struct deriver deriver = {.trace = trace, .graph = graph, .regions = regions, .credit = FIRST_CREDIT};
    array_init(deriver.region_of);
    array_init(deriver.found);
    array_init(deriver.seen_by);
    array_init(deriver.unwaited);
    array_init(deriver.scopes);
    array_init(deriver.links);
    array_resize(deriver.region_of, array_count(trace->regions));
    array_resize(deriver.seen_by, array_count(trace->steps));

    for (uint32_t family = 0, done = 0; done < array_count(trace->steps); family++) {
        uint32_t before = done;
        graph_each_member (step, graph, family) {
            progress_step("deriving the graph", done++, array_count(trace->steps));
            step_derive(&deriver, step);
        }
        if (done == before || done == array_count(trace->steps)) continue;
        regions_forget(&deriver);
        array_resize(deriver.unwaited, 0);
        array_resize(deriver.scopes, 0);
    }
    arrays_free(deriver.region_of.array, deriver.found.array, deriver.seen_by.array, deriver.unwaited.array,
                deriver.scopes.array, deriver.links.array, NULL);
    index_free(&deriver.index);
}

struct graph *graph_derive(const struct trace *trace)
{
    struct graph *graph = g_new0(struct graph, 1);
    array_init(graph->nodes);
    array_init(graph->edges);
    array_init(graph->members);
    array_init(graph->first_member);
    array_init(graph->critical_by_kernel);
    array_resize(graph->nodes, array_count(trace->steps));
    array_resize(graph->critical_by_kernel, array_count(trace->kernels));
    families_list(graph, trace);
    edges_derive(graph, trace);
    graph_measure(graph, trace);
    progress_end();
    return graph;
}

void graph_free(struct graph *graph)
{
    if (!graph) return;
    arrays_free(graph->nodes.array, graph->edges.array, graph->members.array, graph->first_member.array,
                graph->critical_by_kernel.array, NULL);
    g_free(graph);
}
