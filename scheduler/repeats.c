#include "repeats.h"

#include "inlining.h"
#include "strands.h"
#include <stdlib.h>

/* A kind's notes. The first kind also counts the plans, the looks at them, and how many in a row had doubts.
 */
enum { KIND_PLANNED_NS, REGULAR_NODES, REGULAR_NS, PLANS, LOOKS, DOUBTS };
/* A node's notes. Its usual time is found by a majority vote of its samples. */
enum { PLANNED_NS, USUAL_NS, VOTES };
enum { ENOUGH_VOTES = 2, MOST_VOTES = 4, NOISE_NS = 50 };

#define load(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define store(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)

/* A task that lost its core makes its kind seem slow for a while. */
enum { MOST_DOUBTS = 3 };
/* Two epochs hold about as many tasks as a submitter's window, and enough steps to reuse a block in cache. */
enum { LEAST_LEAD_LOG = 2, TASKS_IN_EPOCH = 2048 };
/* A plan can be dropped only between epochs. One that leaves the other workers idle loses most if its tasks
 * turn long, and its epochs cost least. */
enum { TASKS_IN_SERIAL_EPOCH = 128 };
/* From here on, the order within the plan matters less than a successor's finding its data in cache. */
enum { DEPTH_FIRST_NS = 10000 };

static int64_t longer(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Whether either is over that many percent of the other. */
static bool differ(int64_t a, int64_t b, int percent)
{
    return longer(a, b) > (a + b - longer(a, b)) * percent / 100 + NOISE_NS;
}

static int32_t ns_for_note(int64_t ns)
{
    return ns < INT32_MAX ? (int32_t)ns : INT32_MAX;
}

static void node_vote(weft_node *node, int64_t ns)
{
    int32_t usual = load(node->notes[USUAL_NS]), votes = load(node->notes[VOTES]);
    if (!differ(ns, usual, 130)) {
        if (votes == MOST_VOTES) return;
        store(node->notes[USUAL_NS], ns_for_note((usual + ns) / 2));
        store(node->notes[VOTES], votes + 1);
    } else if (votes > 0) {
        store(node->notes[VOTES], votes - 1);
    } else {
        store(node->notes[USUAL_NS], ns_for_note(ns));
    }
}

void repeats_timed(void *state, const weft_sample *sample)
{
    inlining_timed(state, sample);
    if (sample->node) node_vote(sample->node, sample->ns);
}

/* Never 0. An erratic task would hold up the rest of its strand, so it counts as long enough to stand alone.
 */
static int64_t at_least_safe(const weft_kind *kind, int64_t ns)
{
    return longer(ns, profile_is_erratic(kind->profile) ? LONGEST_STRAND_NS : 1);
}

static int64_t kind_ns(const weft_kind *kind)
{
    return at_least_safe(kind, profile_mean_ns(kind->profile));
}

static bool has_usual_time(const weft_node *node)
{
    return load(node->notes[VOTES]) >= ENOUGH_VOTES;
}

static void regular_nodes_count(const weft_outline *outline)
{
    for (weft_kind *kind = outline->kinds; kind != outline->kinds + outline->kind_count; kind++)
        kind->notes[REGULAR_NODES] = kind->notes[REGULAR_NS] = 0;
    for (const weft_node *node = outline->nodes; node != outline->nodes + outline->node_count; node++) {
        if (node->kind >= outline->kind_count || !has_usual_time(node)) continue;
        outline->kinds[node->kind].notes[REGULAR_NODES]++;
        outline->kinds[node->kind].notes[REGULAR_NS] += load(node->notes[USUAL_NS]);
    }
}

/* A kind's mean is too rough to stand beside its nodes' own times, so those count only once most are known.
 */
static bool is_regular(const weft_kind *kind)
{
    return kind->notes[REGULAR_NODES] && 4 * (size_t)kind->notes[REGULAR_NODES] >= 3 * kind->tasks;
}

static int64_t node_ns(const weft_kind *kind, const weft_node *node)
{
    if (!is_regular(kind)) return kind_ns(kind);
    int64_t own = load(node->notes[USUAL_NS]), mean = kind->notes[REGULAR_NS] / kind->notes[REGULAR_NODES];
    return at_least_safe(kind, has_usual_time(node) && differ(own, mean, 110) ? own : mean);
}

/* A plan is wrong if a fifth of the work has changed its length. */
struct drift {
    double all, changed;
};

static void drift_add(struct drift *drift, int64_t was, int64_t is, int percent, size_t tasks)
{
    double ns = (double)longer(was, is) * (double)tasks;
    drift->all += ns;
    if (differ(was, is, percent)) drift->changed += ns;
}

static bool drift_is_large(struct drift drift)
{
    return 5 * drift.changed > drift.all;
}

static bool kinds_have_drifted(const weft_outline *outline)
{
    struct drift drift = {0};
    for (const weft_kind *kind = outline->kinds; kind != outline->kinds + outline->kind_count; kind++)
        drift_add(&drift, kind->notes[KIND_PLANNED_NS], kind_ns(kind), 200, kind->tasks);
    return drift_is_large(drift);
}

static bool nodes_have_drifted(const weft_outline *outline)
{
    struct drift drift = {0};
    regular_nodes_count(outline);
    for (const weft_node *node = outline->nodes; node != outline->nodes + outline->node_count; node++) {
        if (node->kind >= outline->kind_count) continue;
        const weft_kind *kind = &outline->kinds[node->kind];
        drift_add(&drift, node->notes[PLANNED_NS], node_ns(kind, node), is_regular(kind) ? 150 : 200, 1);
    }
    return drift_is_large(drift);
}

static void kinds_note_times(const weft_outline *outline)
{
    for (weft_kind *kind = outline->kinds; kind != outline->kinds + outline->kind_count; kind++)
        kind->notes[KIND_PLANNED_NS] = kind_ns(kind);
    outline->kinds[0].notes[DOUBTS] = 0;
}

/* A large graph is planned only once it is sure to be repeated often enough to pay for that. */
static bool plan_pays(const weft_outline *outline, int64_t plans)
{
    enum { PLANNING_NS = 4000, SAVED_NS = 200, UNNOTICED_NS = 30000000 };
    double tasks = 0;
    for (size_t i = 0; i < outline->kind_count; i++) tasks += (double)outline->kinds[i].tasks;
    return tasks * (PLANNING_NS * (double)plans - SAVED_NS * (double)outline->repetitions) < UNNOTICED_NS;
}

/* The nodes are many, so they are looked at ever more seldom, unless their kinds give cause. */
static bool plan_holds(const weft_outline *outline, bool suits)
{
    enum { LONGEST_INTERVAL = 256 };
    int64_t *notes = outline->kinds[0].notes, looks = ++notes[LOOKS];
    notes[DOUBTS] = suits && !kinds_have_drifted(outline) ? 0 : notes[DOUBTS] + 1;
    bool is_due =
        ((looks & (looks - 1)) == 0 || looks % LONGEST_INTERVAL == 0) && plan_pays(outline, notes[PLANS] + 1);
    if (notes[DOUBTS] < MOST_DOUBTS && (notes[DOUBTS] || !is_due)) return true;
    if (suits && !nodes_have_drifted(outline)) {
        kinds_note_times(outline);
        return true;
    }
    /* The verdict stands until there is a new plan. */
    outline->kinds[0].notes[KIND_PLANNED_NS] = 0;
    return false;
}

static bool suits_a_plan(const weft_outline *outline)
{
    for (const weft_kind *kind = outline->kinds; kind != outline->kinds + outline->kind_count; kind++)
        if (profile_mean_ns(kind->profile) < 0 || profile_may_be_long(kind->profile)) return false;
    return true;
}

enum weft_repetition repeats_choose(void *state, const weft_outline *outline)
{
    (void)state;
    bool suits = suits_a_plan(outline);
    if (outline->kinds[0].notes[KIND_PLANNED_NS] && plan_holds(outline, suits)) return WEFT_REPEAT_BY_PLAN;
    return suits && plan_pays(outline, 1) ? WEFT_REPEAT_BY_NEW_PLAN : WEFT_REPEAT_BY_SUBMITTING;
}

bool repeats_plan(void *state, const weft_outline *outline, weft_plan *plan)
{
    const weft_machine *machine = state;
    struct cost *costs = calloc(outline->node_count, sizeof *costs);
    if (!costs) return false;
    kinds_note_times(outline);
    regular_nodes_count(outline);
    double ns = 0;
    for (size_t i = 0; i < outline->node_count; i++) {
        weft_node *node = &outline->nodes[i];
        if (node->kind >= outline->kind_count) continue;
        const weft_kind *kind = &outline->kinds[node->kind];
        costs[i] = (struct cost){node_ns(kind, node), kind->bytes / kind->tasks};
        node->notes[PLANNED_NS] = ns_for_note(costs[i].ns);
        ns += (double)costs[i].ns;
    }
    /* One with cold caches, one to name a time, those that vote for it, and one to spare. */
    if (outline->kinds[0].notes[PLANS]++ == 0) plan->timed_repetitions = ENOUGH_VOTES + 3;
    plan->depth_first = ns > (double)DEPTH_FIRST_NS * (double)outline->node_count;
    bool is_cut = strands_cut(outline, costs, machine->workers, plan->turns);
    bool is_serial = machine->workers > 1;
    for (size_t i = 0; is_cut && i < outline->node_count; i++)
        is_serial &= plan->turns[i].home == plan->turns[0].home;
    size_t tasks = is_serial ? TASKS_IN_SERIAL_EPOCH : TASKS_IN_EPOCH;
    plan->lead_log = LEAST_LEAD_LOG;
    while (plan->lead_log < WEFT_MAX_LEAD_LOG && outline->node_count << plan->lead_log < tasks)
        plan->lead_log++;
    free(costs);
    return is_cut;
}
