#include "runtime/recorded/plan.h"

#include "runtime/base/error.h"
#include <assert.h>

#define NO_STRAND UINT32_MAX

/* The search for a path that makes an edge redundant gives up after this many strands. */
enum { VISITS_PER_STRAND = 128 };

/* A strand's predecessors, as positions: those of the repetition before are numbered from 0, and those of its
 * own from the number of strands. */
struct incoming {
    size_t first;
    uint32_t count;
};

struct builder {
    const struct analysis *analysis;
    const weft_turn *turns;
    unsigned timed_repetitions;
    struct plan *plan;
    uint32_t *strand_of;  /* by node */
    uint32_t *first_turn; /* by strand, and one more */
    struct incoming *own, *carried;
    VECTOR(uint32_t) positions;
    size_t *reached_in; /* by position: the last search that found a path from it */
    size_t search;
};

/* A strand has one priority, so a change of that starts another. */
static bool strands_number(struct builder *builder, int workers)
{
    const struct analysis *analysis = builder->analysis;
    memset(builder->strand_of, 0xFF, analysis->count * sizeof(uint32_t));
    uint32_t count = 0;
    int32_t priority = 0;
    for (uint32_t i = 0; i < analysis->count; i++) {
        weft_turn turn = builder->turns[i];
        if (turn.node >= analysis->count || turn.home >= workers ||
            builder->strand_of[turn.node] != NO_STRAND)
            return false;
        const weft_node *node = &analysis->nodes[turn.node];
        for (uint32_t j = 0; j < node->predecessor_count; j++)
            if (builder->strand_of[node->predecessors[j]] == NO_STRAND) return false;
        if (i == 0 || turn.starts_strand || analysis->details[turn.node].priority != priority)
            builder->first_turn[count++] = i;
        priority = analysis->details[turn.node].priority;
        builder->strand_of[turn.node] = count - 1;
    }
    builder->first_turn[count] = (uint32_t)analysis->count;
    builder->plan->strand_count = count;
    return true;
}

/* ---- Edges ---- */

/* Marks what leads to that position, as far back as `earliest`. The stack is bounded by the visits. */
static void mark_ancestors(struct builder *builder, uint32_t position, uint32_t earliest, int *visits)
{
    size_t strands = builder->plan->strand_count;
    bool is_own = position >= strands;
    size_t strand = is_own ? position - strands : position;
    for (int sort = 0; sort <= is_own; sort++) {
        struct incoming list = (sort ? builder->carried : builder->own)[strand];
        for (size_t i = list.first; i<list.first + list.count && * visits> 0; i++) {
            uint32_t ancestor = builder->positions.at[i] - (is_own ? 0 : (uint32_t)strands);
            if (ancestor < earliest) break;
            --*visits;
            if (builder->reached_in[ancestor] == builder->search) continue;
            builder->reached_in[ancestor] = builder->search;
            mark_ancestors(builder, ancestor, earliest, visits);
        }
    }
}

static int compare_latest_first(const void *a, const void *b)
{
    return (*(const uint32_t *)a < *(const uint32_t *)b) - (*(const uint32_t *)a > *(const uint32_t *)b);
}

/* Appends the positions that the strand's nodes follow, with repeats. A root's gate stands for its edge to
 * itself. */
static bool positions_list(struct builder *builder, uint32_t strand, bool carried)
{
    const struct analysis *analysis = builder->analysis;
    if (carried && builder->own[strand].count && !vector_push(&builder->positions, strand)) return false;
    for (uint32_t turn = builder->first_turn[strand]; turn < builder->first_turn[strand + 1]; turn++) {
        uint32_t number = builder->turns[turn].node;
        const weft_node *node = &analysis->nodes[number];
        const uint32_t *list = node->predecessors + (carried ? node->predecessor_count : 0);
        uint32_t count = carried ? analysis->details[number].carried_count : node->predecessor_count;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t from = builder->strand_of[list[i]];
            if (from != strand && !vector_push(&builder->positions,
                                               from + (carried ? 0 : (uint32_t)builder->plan->strand_count)))
                return false;
        }
    }
    return true;
}

/* Keeps the edges that no other path is found to imply, latest first. */
static bool incoming_find(struct builder *builder, uint32_t strand, bool carried)
{
    size_t first = builder->positions.count;
    if (!positions_list(builder, strand, carried)) return false;
    size_t count = builder->positions.count - first;
    if (count == 0) return true;
    uint32_t *list = builder->positions.at + first, kept = 0;
    qsort(list, count, sizeof *list, compare_latest_first);
    uint32_t earliest = list[count - 1];
    int visits = VISITS_PER_STRAND;
    builder->search++;
    if (carried) mark_ancestors(builder, (uint32_t)builder->plan->strand_count + strand, earliest, &visits);
    for (size_t i = 0; i < count; i++) {
        if (builder->reached_in[list[i]] == builder->search) continue;
        builder->reached_in[list[i]] = builder->search;
        mark_ancestors(builder, list[kept++] = list[i], earliest, &visits);
    }
    (carried ? builder->carried : builder->own)[strand] = (struct incoming){first, kept};
    builder->positions.count = first + kept;
    return true;
}

/* It only counts until the strands have their lists. */
static void successors_add(struct builder *builder, bool carried)
{
    struct plan *plan = builder->plan;
    for (uint32_t to = 0; to < plan->strand_count; to++) {
        struct incoming list = (carried ? builder->carried : builder->own)[to];
        for (size_t i = list.first; i < list.first + list.count; i++) {
            struct strand *from = &plan->strands[builder->positions.at[i] % plan->strand_count];
            if (from->successors) plan->edges[from->successors - plan->edges + from->successor_count] = to;
            from->successor_count++;
            from->carried_count += carried;
        }
    }
}

static bool edges_make(struct builder *builder)
{
    struct plan *plan = builder->plan;
    for (int carried = 0; carried < 2; carried++)
        for (uint32_t strand = 0; strand < plan->strand_count; strand++)
            if (!incoming_find(builder, strand, carried)) return false;
    uint32_t *list = plan->edges = malloc((builder->positions.count + 1) * sizeof *list);
    if (!list) return false;
    successors_add(builder, true);
    successors_add(builder, false);
    for (struct strand *strand = plan->strands; strand != plan->strands + plan->strand_count; strand++) {
        strand->successors = list;
        list += strand->successor_count;
        strand->successor_count = strand->carried_count = 0;
    }
    successors_add(builder, true);
    successors_add(builder, false);
    return true;
}

/* ---- Strands ---- */

/* Leaves it waiting for the first repetition, which has no carried edges. Returns the end of its steps. */
static struct step *strand_fill(const struct builder *builder, uint32_t number, struct step *steps)
{
    struct plan *plan = builder->plan;
    struct strand *strand = &plan->strands[number];
    const weft_turn *first = &builder->turns[builder->first_turn[number]],
                    *end = &builder->turns[builder->first_turn[number + 1]];
    strand->first = steps;
    for (const weft_turn *turn = first; turn != end; turn++)
        if (builder->analysis->details[turn->node].step.kernel)
            *steps++ = builder->analysis->details[turn->node].step;
    strand->end = steps;
    strand->plan = plan;
    strand->timed_repetitions = builder->timed_repetitions;
    strand->nodes = builder->analysis->nodes;
    strand->first_turn = *first;
    strand->is_root = builder->own[number].count == 0;
    strand->predecessors = builder->own[number].count + builder->carried[number].count + strand->is_root;
    strand->task.job = (weft_job){.order = number,
                                  .priority = builder->analysis->details[first->node].priority,
                                  .places = WEFT_PLACE_CPU,
                                  .behind = UINT8_MAX};
    strand->task.float_mode = float_mode_get();
    strand_rewind(strand);

    for (uint64_t repetition = 0; repetition < 1U << plan->ring_log; repetition++)
        atomic_init(plan_counter(plan, number, repetition),
                    strand->predecessors - (repetition ? 0 : builder->carried[number].count));
    if (strand->is_root) task_list_append(&plan->at_horizon, &strand->task);
    plan->sink_count += strand->successor_count == strand->carried_count;
    return steps;
}

static bool follows_another_home(const struct builder *builder, uint32_t number)
{
    const struct plan *plan = builder->plan;
    for (int carried = 0; carried < 2; carried++) {
        struct incoming list = (carried ? builder->carried : builder->own)[number];
        for (size_t i = list.first; i < list.first + list.count; i++) {
            assert(builder->positions.at);
            const struct strand *from = &plan->strands[builder->positions.at[i] % plan->strand_count];
            if (from->first_turn.home != plan->strands[number].first_turn.home || from->first == from->end)
                return true;
        }
    }
    return false;
}

/* It goes round twice, since a home's last strand is followed by its first. */
static bool awaited_find(const struct builder *builder, int workers)
{
    struct plan *plan = builder->plan;
    struct strand **last = calloc((size_t)workers, sizeof(struct strand *));
    for (size_t i = 0; last && i < 2 * plan->strand_count; i++) {
        uint32_t number = (uint32_t)(i % plan->strand_count);
        struct strand *strand = &plan->strands[number], **before = &last[strand->first_turn.home];
        if (strand->first == strand->end) continue;
        if (*before && strand->first_turn.await_ns && follows_another_home(builder, number))
            (*before)->awaited = strand;
        *before = strand;
    }
    bool has_memory = last != NULL;
    free(last);
    return has_memory;
}

static bool build(struct builder *builder)
{
    struct plan *plan = builder->plan;
    size_t count = plan->strand_count;
    plan->strands = aligned_alloc(_Alignof(struct strand), count * sizeof *plan->strands);
    plan->counters = aligned_alloc(CACHE_LINE, (count << plan->ring_log) * sizeof *plan->counters);
    plan->steps = malloc(plan->node_count * sizeof *plan->steps);
    builder->own = calloc(count, sizeof *builder->own);
    builder->carried = calloc(count, sizeof *builder->carried);
    builder->reached_in = calloc(2 * count, sizeof *builder->reached_in);
    if (!plan->strands || !plan->counters || !plan->steps || !builder->own || !builder->carried ||
        !builder->reached_in)
        return false;
    memset(plan->strands, 0, count * sizeof *plan->strands);
    if (!edges_make(builder)) return false;
    struct step *steps = plan->steps;
    for (uint32_t strand = 0; strand < count; strand++) steps = strand_fill(builder, strand, steps);
    return true;
}

struct plan *plan_create(const struct analysis *analysis, const weft_plan *wanted, int workers)
{
    enum { LINE_OF_COUNTERS_LOG = 4 };
    struct plan *plan = aligned_alloc(_Alignof(struct plan), sizeof *plan);
    if (!plan) return NULL;
    unsigned lead_log = (unsigned)size_min(wanted->lead_log, WEFT_MAX_LEAD_LOG);
    /* The last repetition under way counts down for the one after it too. */
    *plan = (struct plan){.node_count = analysis->count,
                          .ring_log = (unsigned)size_max(lead_log + 2, LINE_OF_COUNTERS_LOG),
                          .epoch_length = UINT64_C(1) << lead_log,
                          .depth_first = wanted->depth_first,
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    struct builder builder = {.analysis = analysis,
                              .turns = wanted->turns,
                              .timed_repetitions = wanted->timed_repetitions,
                              .plan = plan,
                              .strand_of = malloc(analysis->count * sizeof(uint32_t)),
                              .first_turn = malloc((analysis->count + 1) * sizeof(uint32_t))};
    bool has_memory = builder.strand_of && builder.first_turn;
    bool is_sound = has_memory && strands_number(&builder, workers),
         is_built = is_sound && build(&builder) && awaited_find(&builder, workers);
    if (has_memory && !is_sound)
        error_log("warning: the policy's plan for a graph breaks its order, or names no node or worker");
    free(builder.strand_of);
    free(builder.first_turn);
    free(builder.own);
    free(builder.carried);
    free(builder.reached_in);
    vector_free(&builder.positions);
    if (is_built) return plan;
    plan_free(plan);
    return NULL;
}

void plan_free(struct plan *plan)
{
    if (!plan) return;
    free(plan->strands);
    free(plan->counters);
    free(plan->steps);
    free(plan->edges);
    free(plan);
}
