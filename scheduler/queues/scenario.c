#include "scenario.h"

#include <math.h>
#include <string.h>

enum { SLICES = 128, NS_PER_NODE_VISIT = 40 };
/* Answers take at most a tenth of the time, over spans of this length. */
enum { THRIFT = 10, CREDIT_NS = 50000000 };

/* A real path is slower than its fastest versions. */
static const double PATH_STRETCH = 1.2;
/* A verdict stands for this share of the job's time on a CPU. */
static const double VERDICT_SHARE = 1.0 / 16;

struct stage {
    uint32_t first_edge, edge_count;
    float ns, device_ns;
    /* Scratch. A job that no ready or running one leads to has finished. */
    enum { FINISHED, WAITING, STARTED } state;
    float earliest; /* its start, or its end if it has started */
};

/* A ready or running job. */
struct root {
    uint32_t node;
    bool has_started;
    float left_ns, device_ns; /* until a running one ends, and the work that it still is for a device */
};

void scenario_free(struct scenario *scenario)
{
    free(scenario->stages.at);
    free(scenario->edges.at);
    free(scenario->roots.at);
}

/* ---- With the ready list open ---- */

static double price_of(const struct ready_list *list)
{
    return (double)list->survey.nodes.count * NS_PER_NODE_VISIT * THRIFT;
}

bool scenario_is_affordable(const struct scenario *scenario, const struct ready_list *list, double ns)
{
    return price_of(list) < ns && scenario->paid_until < list->now + CREDIT_NS;
}

static bool copy_graph(struct scenario *scenario, const struct survey *survey)
{
    if (scenario->stamp != survey->stamp) scenario->stages.count = scenario->edges.count = 0;
    scenario->stamp = survey->stamp;
    if (!list_reserve(&scenario->stages, survey->nodes.count) ||
        !list_reserve(&scenario->edges, survey->edges.count))
        return false;
    for (size_t i = scenario->stages.count; i < survey->nodes.count; i++) {
        const struct node *node = &survey->nodes.at[i];
        scenario->stages.at[i] =
            (struct stage){.first_edge = node->first_edge,
                           .edge_count = node->edge_count,
                           .ns = node->places ? (float)PATH_STRETCH * node->ns + survey->lag : 0,
                           .device_ns = node->device_ns};
    }
    size_t copied = scenario->edges.count;
    if (copied < survey->edges.count)
        memcpy(scenario->edges.at + copied, survey->edges.at + copied,
               (survey->edges.count - copied) * sizeof *survey->edges.at);
    scenario->stages.count = survey->nodes.count;
    scenario->edges.count = survey->edges.count;
    return true;
}

static bool copy_roots(struct scenario *scenario, const struct ready_list *list)
{
    if (!list_reserve(&scenario->roots, list->ready.count + list->running.count)) return false;
    scenario->roots.count = list->ready.count + list->running.count;
    struct root *root = scenario->roots.at;
    for (size_t i = 0; i < list->ready.count; i++) *root++ = (struct root){.node = list->ready.at[i].node};
    for (size_t i = 0; i < list->running.count; i++) {
        const struct running *running = &list->running.at[i];
        double left = running->until > list->now ? running->until - list->now : 0;
        *root++ = (struct root){running->node, true, (float)left,
                                running->place == WEFT_HOST ? 0 : (float)fmin(left, running->ns)};
    }
    return true;
}

/* ---- With it closed ---- */

/* Work for the devices, by when it can start at the earliest. */
struct releases {
    double slices_per_ns;
    double work[SLICES], moment[SLICES];
};

static void release(struct releases *releases, double at, double work)
{
    double position = at * releases->slices_per_ns;
    int slice = position < SLICES ? (int)position : SLICES - 1;
    releases->work[slice] += work;
    releases->moment[slice] += work * at;
}

/* Returns the length of the longest path. */
static double release_all(struct releases *releases, struct scenario *scenario, uint32_t on_cpu, double ns)
{
    struct stage *stages = scenario->stages.at;
    for (size_t i = 0; i < scenario->stages.count; i++) stages[i].state = FINISHED, stages[i].earliest = 0;
    for (size_t i = 0; i < scenario->roots.count; i++) {
        const struct root *root = &scenario->roots.at[i];
        stages[root->node].state = root->has_started || root->node == on_cpu ? STARTED : WAITING;
        stages[root->node].earliest = root->node == on_cpu ? (float)ns : root->left_ns;
        release(releases, 0, root->device_ns);
    }

    float longest = 0;
    for (size_t i = scenario->stages.count; i-- > 0;) {
        const struct stage *stage = &stages[i];
        if (stage->state == FINISHED) continue;
        float end = stage->earliest;
        if (stage->state == WAITING) {
            release(releases, stage->earliest, stage->device_ns);
            end += stage->ns;
        }
        if (end > longest) longest = end;
        for (uint32_t edge = stage->first_edge; edge < stage->first_edge + stage->edge_count; edge++) {
            struct stage *successor = &stages[scenario->edges.at[edge]];
            if (successor->state == STARTED) continue;
            successor->state = WAITING;
            if (end > successor->earliest) successor->earliest = end;
        }
    }
    return longest;
}

/* A bound on the time left: at any moment, all the work that could not have started yet remains. */
static double time_left(struct scenario *scenario, double span, double rate, uint32_t on_cpu, double ns)
{
    struct releases releases = {.slices_per_ns = SLICES / span};
    double bound = release_all(&releases, scenario, on_cpu, ns), work = 0;
    for (int slice = SLICES; slice-- > 0;) {
        work += releases.work[slice];
        if (releases.work[slice] > 0)
            bound = fmax(bound, releases.moment[slice] / releases.work[slice] + work / rate);
    }
    return bound;
}

/* ---- Both ---- */

bool scenario_judge(struct scenario *scenario, struct ready_list *list, const struct forecast *forecast,
                    const struct ready *ready, double ns)
{
    if (scenario->is_in_use) {
        scenario->was_missed = true;
        return false;
    }
    scenario->paid_until = fmax(scenario->paid_until, list->now) + price_of(list);
    if (!copy_graph(scenario, &list->survey) || !copy_roots(scenario, list)) return true;
    uint32_t node = ready->node;
    double span = fmax(forecast->end - list->now, 1), rate = forecast->rate;

    scenario->is_in_use = true;
    ready_list_close(list);
    bool suits = time_left(scenario, span, rate, node, ns) <= time_left(scenario, span, rate, NO_NODE, 0);
    ready_list_open(list, WEFT_HOST, 0);
    if (scenario->was_missed) ready_list_wake(list, WEFT_PLACE_CPU);
    scenario->is_in_use = scenario->was_missed = false;

    /* A new survey has other numbers for its nodes. */
    for (size_t i = 0; i < list->ready.count && scenario->stamp == list->survey.stamp; i++) {
        struct ready *judged = &list->ready.at[i];
        if (judged->node != node) continue;
        judged->suits_cpu = suits;
        judged->judged_until = list->now + VERDICT_SHARE * ns;
        break;
    }
    return true;
}
