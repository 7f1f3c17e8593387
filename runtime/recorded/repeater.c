#include "runtime/recorded/repeater.h"

#include "runtime/recorded/repetition.h"

struct repeater {
    uint64_t run; /* of the runtime, whose profiles and workers it is for */
    float_mode float_mode;
    bool has_given_up; /* on planning */
    uint32_t *kind_of; /* by submission */
    weft_outline outline;
    struct analysis analysis;
    struct plan *plan;
};

void repeater_free(struct repeater *repeater)
{
    if (!repeater) return;
    plan_free(repeater->plan);
    analysis_clear(&repeater->analysis);
    free(repeater->outline.kinds);
    free(repeater->kind_of);
    free(repeater);
}

static const weft_profile *profile_of(const struct submission *submission)
{
    return kernel_profile(submission->kernel, size_class_of(submission->touched_bytes));
}

static int compare_profiles(const void *a, const void *b, void *graph)
{
    const struct submission *submissions = ((struct weft_graph *)graph)->submissions.at;
    uintptr_t first = (uintptr_t)profile_of(&submissions[*(const uint32_t *)a]),
              second = (uintptr_t)profile_of(&submissions[*(const uint32_t *)b]);
    return (first > second) - (first < second);
}

/* `sorted` has room for a number for each submission. */
static bool kinds_find(struct repeater *repeater, struct weft_graph *graph, uint32_t *sorted)
{
    const struct submission *submissions = graph->submissions.at;
    size_t count = graph->submissions.count;
    for (uint32_t i = 0; i < count; i++) {
        if (!kernel_has_run_stamp(submissions[i].kernel) && kernel_register(submissions[i].kernel))
            return false;
        sorted[i] = i;
    }
    qsort_r(sorted, count, sizeof *sorted, compare_profiles, graph);
    VECTOR(weft_kind) kinds = {0};
    for (size_t i = 0; i < count; i++) {
        const struct submission *submission = &submissions[sorted[i]];
        bool is_new = i == 0 || profile_of(submission) != kinds.at[kinds.count - 1].profile;
        if (is_new && !vector_push(&kinds, (weft_kind){.profile = profile_of(submission)})) return false;
        repeater->outline = (weft_outline){.kinds = kinds.at, .kind_count = kinds.count};
        repeater->kind_of[sorted[i]] = (uint32_t)kinds.count - 1;
        kinds.at[kinds.count - 1].tasks++;
        kinds.at[kinds.count - 1].bytes += submission->touched_bytes;
    }
    return true;
}

static struct repeater *repeater_create(struct weft_graph *graph)
{
    size_t bytes = graph->submissions.count * sizeof(uint32_t);
    struct repeater *repeater = malloc(sizeof *repeater);
    if (!repeater) return NULL;
    *repeater = (struct repeater){load_relaxed(&kernels_run), float_mode_get(), .kind_of = malloc(bytes)};
    uint32_t *sorted = malloc(bytes);
    bool is_made = repeater->kind_of && sorted && kinds_find(repeater, graph, sorted);
    free(sorted);
    if (is_made) return repeater;
    repeater_free(repeater);
    return NULL;
}

struct repeater *repeater_take(struct weft_graph *graph, size_t times)
{
    if (graph->uses_devices || !engine.policy.repeats || !engine.policy.plan || !engine.policy.push_home)
        return NULL;
    struct repeater *repeater = atomic_exchange(&graph->repeater, NULL);
    if (!repeater || repeater->run != load_relaxed(&kernels_run) ||
        repeater->float_mode != float_mode_get()) {
        repeater_free(repeater);
        repeater = repeater_create(graph);
    }
    if (repeater) repeater->outline.repetitions += size_min(times, UINT32_MAX);
    return repeater;
}

void repeater_give_back(struct weft_graph *graph, struct repeater *repeater)
{
    if (repeater) repeater_free(atomic_exchange(&graph->repeater, repeater));
}

static struct plan *plan_make(struct repeater *repeater, const struct weft_graph *graph)
{
    struct analysis *analysis = &repeater->analysis;
    if (!analysis->count && !analysis_make(analysis, graph, repeater->kind_of)) return NULL;
    repeater->outline.nodes = analysis->nodes;
    repeater->outline.node_count = analysis->count;
    weft_plan wanted = {.turns = calloc(analysis->count, sizeof *wanted.turns)};
    struct plan *plan = wanted.turns && engine.policy.plan(engine.policy_state, &repeater->outline, &wanted)
                            ? plan_create(analysis, &wanted, engine.worker_count)
                            : NULL;
    free(wanted.turns);
    return plan;
}

bool repeater_has_plan(struct repeater *repeater, const struct weft_graph *graph)
{
    if (!repeater || repeater->has_given_up) return false;
    enum weft_repetition way = engine.policy.repeats(engine.policy_state, &repeater->outline);
    if (way == WEFT_REPEAT_BY_SUBMITTING) return false;
    if (way == WEFT_REPEAT_BY_PLAN && repeater->plan) return true;
    plan_free(repeater->plan);
    repeater->plan = plan_make(repeater, graph);
    repeater->has_given_up = !repeater->plan;
    return repeater->plan != NULL;
}

uint64_t repeater_run(struct repeater *repeater, struct submit_context *here, uint64_t times)
{
    return repetitions_run(repeater->plan, here, &repeater->outline, times);
}
