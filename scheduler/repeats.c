#include "repeats.h"

#include "inlining.h"
#include "strands.h"
#include <stdlib.h>

/* A kind's notes. The first kind also counts how often in a row the plan has seemed wrong. */
enum { PLANNED_NS, DOUBTS };

/* A task that lost its core makes its kind seem slow for a while. */
enum { MOST_DOUBTS = 3 };
/* Two epochs hold about as many tasks as a submitter's window, and enough steps to reuse a block in cache. */
enum { LEAST_LEAD_LOG = 2, TASKS_IN_EPOCH = 2048 };
/* From here on, the order within the plan matters less than a successor's finding its data in cache. */
enum { DEPTH_FIRST_NS = 10000 };

/* Never 0. An erratic task would hold up the rest of its strand, so it counts as long enough to stand alone.
 */
static int64_t expected_ns(const weft_kind *kind)
{
    int64_t ns = profile_mean_ns(kind->profile);
    return profile_is_erratic(kind->profile) && ns < LONGEST_STRAND_NS ? LONGEST_STRAND_NS : ns < 1 ? 1 : ns;
}

/* Whether a fifth of the work has become over twice as long or short. */
static bool plan_seems_wrong(const weft_outline *outline)
{
    enum { NOISE_NS = 50 };
    double all = 0, changed = 0;
    for (const weft_kind *kind = outline->kinds; kind != outline->kinds + outline->kind_count; kind++) {
        int64_t was = kind->notes[PLANNED_NS], is = expected_ns(kind);
        int64_t longer = was > is ? was : is, shorter = was > is ? is : was;
        all += (double)longer * (double)kind->tasks;
        if (longer > 2 * shorter + NOISE_NS) changed += (double)longer * (double)kind->tasks;
    }
    return 5 * changed > all;
}

static bool suits_a_plan(const weft_outline *outline)
{
    for (const weft_kind *kind = outline->kinds; kind != outline->kinds + outline->kind_count; kind++)
        if (profile_mean_ns(kind->profile) < 0 || profile_may_be_long(kind->profile)) return false;
    return true;
}

/* A large graph is planned only once it is sure to be repeated often enough to pay for that. */
static bool plan_pays(const weft_outline *outline)
{
    enum { PLANNING_NS = 4000, SAVED_NS = 200, UNNOTICED_NS = 30000000 };
    double tasks = 0;
    for (size_t i = 0; i < outline->kind_count; i++) tasks += (double)outline->kinds[i].tasks;
    return tasks * (PLANNING_NS - SAVED_NS * (double)outline->repetitions) < UNNOTICED_NS;
}

enum weft_repetition repeats_choose(void *state, const weft_outline *outline)
{
    (void)state;
    int64_t *notes = outline->kinds[0].notes;
    bool suits = suits_a_plan(outline);
    if (notes[PLANNED_NS]) {
        notes[DOUBTS] = suits && !plan_seems_wrong(outline) ? 0 : notes[DOUBTS] + 1;
        if (notes[DOUBTS] < MOST_DOUBTS) return WEFT_REPEAT_BY_PLAN;
    }
    return suits && plan_pays(outline) ? WEFT_REPEAT_BY_NEW_PLAN : WEFT_REPEAT_BY_SUBMITTING;
}

bool repeats_plan(void *state, const weft_outline *outline, weft_plan *plan)
{
    const weft_machine *machine = state;
    struct kind_cost *costs = malloc(outline->kind_count * sizeof *costs);
    if (!costs) return false;
    double ns = 0;
    for (size_t i = 0; i < outline->kind_count; i++) {
        weft_kind *kind = &outline->kinds[i];
        costs[i] = (struct kind_cost){expected_ns(kind), kind->bytes / kind->tasks};
        kind->notes[PLANNED_NS] = costs[i].ns;
        kind->notes[DOUBTS] = 0;
        ns += (double)costs[i].ns * (double)kind->tasks;
    }
    plan->depth_first = ns > (double)DEPTH_FIRST_NS * (double)outline->node_count;
    plan->lead_log = LEAST_LEAD_LOG;
    while (plan->lead_log < WEFT_MAX_LEAD_LOG && outline->node_count << plan->lead_log < TASKS_IN_EPOCH)
        plan->lead_log++;
    bool is_cut = strands_cut(outline, costs, machine->workers, plan->turns);
    free(costs);
    return is_cut;
}
