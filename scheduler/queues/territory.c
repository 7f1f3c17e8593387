#include "territory.h"

#include <math.h>

enum { FEWEST_PLOTS_PER_PLACE = 8 };

static const double MOVE_RATIO = 2;     /* a move that takes this many jobs' time ties a block down */
static const double MOST = 0.9;         /* of the work */
static const double SHARE_DRIFT = 0.05; /* of the whole, before the plots are dealt again */

void territory_free(struct territory *territory)
{
    free(territory->plots.at);
}

static bool is_tied(const struct node *node)
{
    return node->device_ns > 0 && node->move_ns > MOVE_RATIO * node->device_ns;
}

static bool is_typical(const struct territory *territory, const struct survey *survey, uint32_t index)
{
    const struct node *node = &survey->nodes.at[index];
    double cpu_ns = (double)survey_estimates(survey, index)[WEFT_HOST].ns * territory->device_ns,
           usual_ns = territory->cpu_ns * node->device_ns;
    return node->places == territory->places && is_tied(node) && !territory_dwarfs(territory, node) &&
           cpu_ns <= 2 * usual_ns && usual_ns <= 2 * cpu_ns;
}

/* Long jobs count for more. False unless most of the work that devices could do is tied down. */
static bool describe_typical(struct territory *territory, const struct survey *survey)
{
    double all = 0, tied = 0, device_ns = 0, cpu_ns = 0, move_ns = 0;
    uint32_t places = 0;
    for (uint32_t i = 0; i < survey->nodes.count; i++) {
        const struct node *node = &survey->nodes.at[i];
        all += node->device_ns;
        if (!is_tied(node)) continue;
        tied += node->device_ns;
        device_ns += (double)node->device_ns * node->device_ns;
        cpu_ns += (double)node->device_ns * (double)survey_estimates(survey, i)[WEFT_HOST].ns;
        move_ns += (double)node->device_ns * node->move_ns;
        places |= node->places;
    }
    if (tied <= MOST * all) return false;
    if (places != territory->places) territory->plots.count = 0; /* an owner must be able to run its jobs */
    territory->places = places;
    territory->device_ns = device_ns / tied;
    territory->cpu_ns = cpu_ns / tied;
    territory->move_ns = move_ns / tied;
    return true;
}

static int compare_centres(const void *left, const void *right)
{
    const struct plot *a = left, *b = right;
    return (a->centre > b->centre) - (a->centre < b->centre);
}

/* A block that has no plot goes with one beside it. */
static uint32_t plot_find(const struct territory *territory, const struct survey *survey, uint32_t node)
{
    if (territory->plots.count == 0 || !is_typical(territory, survey, node)) return NO_PLOT;
    uintptr_t centre = survey->nodes.at[node].centre;
    size_t low = 0, high = territory->plots.count - 1;
    uintptr_t first = territory->plots.at[low].centre, last = territory->plots.at[high].centre;
    uintptr_t margin = (uintptr_t)((1 - MOST) * (double)(last - first));
    if (centre + margin < first || centre > last + margin) return NO_PLOT;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (territory->plots.at[middle].centre < centre) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (uint32_t)low;
}

uint32_t territory_find(const struct territory *territory, const struct survey *survey, uint32_t index)
{
    const struct node *node = &survey->nodes.at[index];
    if (node->places != territory->places || !territory_dwarfs(territory, node))
        return plot_find(territory, survey, index);
    uint32_t plot = NO_PLOT;
    for (uint32_t edge = 0; edge < node->edge_count && plot == NO_PLOT; edge++)
        plot = plot_find(territory, survey, survey->edges.at[node->first_edge + edge]);
    return plot;
}

/* Work is the time on the fastest device. */
struct census {
    size_t jobs, repeated; /* the latter have a successor on the same block */
    double all, typical, known;
    double speeds[WEFT_MAX_PLACES], device_speed;
};

static bool is_repeated(const struct survey *survey, const struct node *node)
{
    for (uint32_t edge = node->first_edge; edge < node->first_edge + node->edge_count; edge++)
        if (survey->nodes.at[survey->edges.at[edge]].centre == node->centre) return true;
    return false;
}

static struct census census_take(const struct territory *territory, const struct survey *survey)
{
    struct census census = {0};
    double times[WEFT_MAX_PLACES] = {0};
    for (uint32_t i = 0; i < survey->nodes.count; i++) {
        const struct node *node = &survey->nodes.at[i];
        if (!territory_dwarfs(territory, node)) census.all += node->device_ns;
        if (!is_typical(territory, survey, i)) continue;
        census.jobs++;
        census.repeated += is_repeated(survey, node);
        census.typical += node->device_ns;
        uint32_t plot = plot_find(territory, survey, i);
        if (plot != NO_PLOT && territory->plots.at[plot].centre == node->centre)
            census.known += node->device_ns;
        for (int place = 0; place < survey->places; place++)
            times[place] += (double)survey_estimates(survey, i)[place].ns;
    }
    for (int place = 0; place < survey->places; place++) {
        /* Worker 0 may be away with the application. */
        int processors = place == WEFT_HOST ? survey->machine->workers - 1 : 1;
        census.speeds[place] = times[place] > 0 ? processors * census.typical / times[place] : 0;
        if (place != WEFT_HOST) census.device_speed += census.speeds[place];
    }
    return census;
}

static bool plots_list(struct territory *territory, const struct survey *survey, size_t jobs)
{
    territory->plots.count = 0;
    if (!list_reserve(&territory->plots, jobs)) return false;
    struct plot *plots = territory->plots.at;
    size_t listed = 0, distinct = 0;
    for (uint32_t i = 0; i < survey->nodes.count; i++)
        if (is_typical(territory, survey, i))
            plots[listed++] = (struct plot){survey->nodes.at[i].centre,
                                            survey->nodes.at[i].device_ns / (float)territory->device_ns, 0};
    qsort(plots, listed, sizeof *plots, compare_centres);
    for (size_t i = 0; i < listed; i++)
        if (distinct == 0 || plots[i].centre != plots[distinct - 1].centre) plots[distinct++] = plots[i];
    territory->plots.count = distinct;
    return distinct >= FEWEST_PLOTS_PER_PLACE * (size_t)survey->places;
}

static double weight_of_all(const struct territory *territory)
{
    double weight = 0;
    for (size_t i = 0; i < territory->plots.count; i++) weight += territory->plots.at[i].weight;
    return weight;
}

/* By speed, but a sweep over the devices' plots must last as long as one job on a CPU, or they would wait. */
static void shares_find(const struct territory *territory, const struct census *census, double *shares)
{
    double sweep_ns = weight_of_all(territory) * territory->device_ns;
    double host = census->speeds[WEFT_HOST] / (census->speeds[WEFT_HOST] + census->device_speed);
    host = fmax(fmin(host, 1 - territory->cpu_ns * census->device_speed / sweep_ns), 0);
    for (int place = 0; place < WEFT_MAX_PLACES; place++)
        shares[place] = place == WEFT_HOST ? host : (1 - host) * census->speeds[place] / census->device_speed;
}

/* Trades follow a small drift, but only a place that has a plot can trade. */
static bool shares_have_drifted(const struct territory *territory, const struct census *census)
{
    double shares[WEFT_MAX_PLACES], drift = 0;
    shares_find(territory, census, shares);
    uint32_t owners = 0;
    for (size_t i = 0; i < territory->plots.count; i++) owners |= 1U << territory->plots.at[i].owner;
    for (int place = 0; place < WEFT_MAX_PLACES; place++) {
        if (!(owners >> place & 1) && shares[place] * (double)territory->plots.count > FEWEST_PLOTS_PER_PLACE)
            return true;
        drift += fmax(shares[place] - territory->dealt[place], 0);
    }
    return drift > SHARE_DRIFT;
}

/* The host's plots lie between the devices'. An edge then takes one transfer, and all can trade with it. */
static void plots_deal(struct territory *territory, const struct census *census)
{
    shares_find(territory, census, territory->dealt);
    uint32_t devices = territory->places & ~WEFT_PLACE_CPU;
    double whole = weight_of_all(territory), gaps = fmax(__builtin_popcount(devices) - 1, 1), due = 0;
    int owner = WEFT_HOST;
    for (struct plot *plot = territory->plots.at; plot != territory->plots.at + territory->plots.count;
         plot++) {
        while (due < plot->weight / 2 &&
               (devices || (owner != WEFT_HOST && territory->dealt[WEFT_HOST] > 0))) {
            owner = owner == WEFT_HOST ? __builtin_ctz(devices) : WEFT_HOST;
            devices &= ~(1U << owner);
            due += whole * territory->dealt[owner] / (owner == WEFT_HOST ? gaps : 1);
        }
        plot->owner = owner;
        due -= plot->weight;
    }
}

/* Addresses are only a hint of which jobs belong together. The graph tells whether it was a good one. */
static bool cuts_few_edges(const struct territory *territory, const struct survey *survey)
{
    size_t edges = 0, cut = 0;
    for (uint32_t i = 0; i < survey->nodes.count; i++) {
        const struct node *node = &survey->nodes.at[i];
        uint32_t from = plot_find(territory, survey, i);
        for (uint32_t edge = 0; from != NO_PLOT && edge < node->edge_count; edge++) {
            uint32_t to = plot_find(territory, survey, survey->edges.at[node->first_edge + edge]);
            edges += to != NO_PLOT;
            cut += to != NO_PLOT && territory->plots.at[to].owner != territory->plots.at[from].owner;
        }
    }
    return 3 * cut <= edges;
}

static bool settle(struct territory *territory, const struct survey *survey, const struct census *census,
                   bool was_unsettled)
{
    if (census->typical <= MOST * census->all) return false;
    if (census->known > MOST * census->typical) {
        /* A deal moves much, so one survey's times are not enough. */
        bool has_drifted = shares_have_drifted(territory, census);
        if (has_drifted && was_unsettled) plots_deal(territory, census);
        territory->is_unsettled = has_drifted && !was_unsettled;
        return true;
    }
    /* Until the second sweep is well under way, some blocks may not have been seen. */
    if (4 * census->repeated < census->jobs) {
        territory->is_unsettled = census->jobs > territory->typical_jobs;
        return false;
    }
    if (plots_list(territory, survey, census->jobs)) {
        plots_deal(territory, census);
        if (cuts_few_edges(territory, survey)) return true;
    }
    territory->plots.count = 0;
    return false;
}

void territory_renew(struct territory *territory, const struct survey *survey, size_t followed)
{
    bool was_unsettled = territory->is_unsettled;
    territory->in_force = territory->is_unsettled = false;
    if (survey->places == 1 || !describe_typical(territory, survey)) return;
    struct census census = census_take(territory, survey);
    territory->in_force =
        settle(territory, survey, &census, was_unsettled) && !territory_is_deserted(territory, followed / 2);
    territory->typical_jobs = census.jobs;
}
