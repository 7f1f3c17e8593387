#include "partition.h"

#include <math.h>

enum { FEWEST_BLOCKS_PER_PLACE = 8 };

static const double MOVE_RATIO = 2;     /* a move that takes this many jobs' time ties a block down */
static const double KEEP_RATIO = 1;     /* or this many, once there are blocks */
static const double MOST = 0.9;         /* of the work */
static const double SHARE_DRIFT = 0.05; /* of the whole, before the blocks are dealt again */

void partition_free(struct partition *partition)
{
    free(partition->blocks.at);
}

/* A link's learned time swings, and the next survey may be far off, so dealt blocks are not given up lightly.
 */
static bool is_tied(const struct partition *partition, const struct node *node)
{
    double ratio = partition->blocks.count ? KEEP_RATIO : MOVE_RATIO;
    return node->device_ns > 0 && node->move_ns > ratio * node->device_ns;
}

static bool is_typical(const struct partition *partition, const struct survey *survey, uint32_t index)
{
    const struct node *node = &survey->nodes.at[index];
    double cpu_ns = (double)survey_estimates(survey, index)[WEFT_HOST].ns * partition->device_ns,
           usual_ns = partition->cpu_ns * node->device_ns;
    return node->places == partition->places && is_tied(partition, node) &&
           !partition_dwarfs(partition, node) && cpu_ns <= 2 * usual_ns && usual_ns <= 2 * cpu_ns;
}

/* Long jobs count for more. False unless most of the work that devices could do is tied down. */
static bool describe_typical(struct partition *partition, const struct survey *survey)
{
    double all = 0, tied = 0, device_ns = 0, cpu_ns = 0, move_ns = 0;
    uint32_t places = 0;
    for (uint32_t i = 0; i < survey->nodes.count; i++) {
        const struct node *node = &survey->nodes.at[i];
        all += node->device_ns;
        if (!is_tied(partition, node)) continue;
        tied += node->device_ns;
        device_ns += (double)node->device_ns * node->device_ns;
        cpu_ns += (double)node->device_ns * (double)survey_estimates(survey, i)[WEFT_HOST].ns;
        move_ns += (double)node->device_ns * node->move_ns;
        places |= node->places;
    }
    if (tied <= MOST * all) return false;
    if (places != partition->places) partition->blocks.count = 0; /* an owner must be able to run its jobs */
    partition->places = places;
    partition->device_ns = device_ns / tied;
    partition->cpu_ns = cpu_ns / tied;
    partition->move_ns = move_ns / tied;
    return true;
}

static int compare_centres(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    return (a->centre > b->centre) - (a->centre < b->centre);
}

/* A job that has no block of its own goes with one beside it. A device's learned time swings when its thread
 * is held up, and jobs without an owner hold it up more. So a block's own kernel stays, whatever its time. */
static uint32_t block_find(const struct partition *partition, const struct survey *survey, uint32_t index)
{
    const struct node *node = &survey->nodes.at[index];
    if (partition->blocks.count == 0 || node->places != partition->places ||
        partition_dwarfs(partition, node))
        return NO_BLOCK;
    uintptr_t centre = node->centre;
    size_t low = 0, high = partition->blocks.count - 1;
    uintptr_t first = partition->blocks.at[low].centre, last = partition->blocks.at[high].centre;
    uintptr_t margin = (uintptr_t)((1 - MOST) * (double)(last - first));
    if (centre + margin < first || centre > last + margin) return NO_BLOCK;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (partition->blocks.at[middle].centre < centre) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct block *block = &partition->blocks.at[low];
    bool is_own = block->centre == centre && block->profile == node->profile;
    return is_own || is_typical(partition, survey, index) ? (uint32_t)low : NO_BLOCK;
}

uint32_t partition_find(const struct partition *partition, const struct survey *survey, uint32_t index)
{
    const struct node *node = &survey->nodes.at[index];
    if (node->places != partition->places || !partition_dwarfs(partition, node))
        return block_find(partition, survey, index);
    uint32_t block = NO_BLOCK;
    for (uint32_t edge = 0; edge < node->edge_count && block == NO_BLOCK; edge++)
        block = block_find(partition, survey, survey->edges.at[node->first_edge + edge]);
    return block;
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

static struct census census_take(const struct partition *partition, const struct survey *survey)
{
    struct census census = {0};
    double times[WEFT_MAX_PLACES] = {0};
    for (uint32_t i = 0; i < survey->nodes.count; i++) {
        const struct node *node = &survey->nodes.at[i];
        if (!partition_dwarfs(partition, node)) census.all += node->device_ns;
        if (!is_typical(partition, survey, i)) continue;
        census.jobs++;
        census.repeated += is_repeated(survey, node);
        census.typical += node->device_ns;
        uint32_t block = block_find(partition, survey, i);
        if (block != NO_BLOCK && partition->blocks.at[block].centre == node->centre)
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

static bool blocks_list(struct partition *partition, const struct survey *survey, size_t jobs)
{
    partition->blocks.count = 0;
    if (!list_reserve(&partition->blocks, jobs)) return false;
    struct block *blocks = partition->blocks.at;
    size_t listed = 0, distinct = 0;
    for (uint32_t i = 0; i < survey->nodes.count; i++)
        if (is_typical(partition, survey, i))
            blocks[listed++] = (struct block){survey->nodes.at[i].centre, survey->nodes.at[i].profile,
                                              survey->nodes.at[i].device_ns / (float)partition->device_ns, 0};
    qsort(blocks, listed, sizeof *blocks, compare_centres);
    for (size_t i = 0; i < listed; i++)
        if (distinct == 0 || blocks[i].centre != blocks[distinct - 1].centre) blocks[distinct++] = blocks[i];
    partition->blocks.count = distinct;
    return distinct >= FEWEST_BLOCKS_PER_PLACE * (size_t)survey->places;
}

static double weight_of_all(const struct partition *partition)
{
    double weight = 0;
    for (size_t i = 0; i < partition->blocks.count; i++) weight += partition->blocks.at[i].weight;
    return weight;
}

/* By speed, but a sweep over the devices' blocks must last as long as one job on a CPU, or they would wait.
 */
static void shares_find(const struct partition *partition, const struct census *census, double *shares)
{
    double sweep_ns = weight_of_all(partition) * partition->device_ns;
    double host = census->speeds[WEFT_HOST] / (census->speeds[WEFT_HOST] + census->device_speed);
    host = fmax(fmin(host, 1 - partition->cpu_ns * census->device_speed / sweep_ns), 0);
    for (int place = 0; place < WEFT_MAX_PLACES; place++)
        shares[place] = place == WEFT_HOST ? host : (1 - host) * census->speeds[place] / census->device_speed;
}

/* Trades follow a small drift, but only a place that has a block can trade. */
static bool shares_have_drifted(const struct partition *partition, const struct census *census)
{
    double shares[WEFT_MAX_PLACES], drift = 0;
    shares_find(partition, census, shares);
    uint32_t owners = 0;
    for (size_t i = 0; i < partition->blocks.count; i++) owners |= 1U << partition->blocks.at[i].owner;
    for (int place = 0; place < WEFT_MAX_PLACES; place++) {
        if (!(owners >> place & 1) &&
            shares[place] * (double)partition->blocks.count > FEWEST_BLOCKS_PER_PLACE)
            return true;
        drift += fmax(shares[place] - partition->dealt[place], 0);
    }
    return drift > SHARE_DRIFT;
}

/* The host's blocks lie between the devices'. An edge then takes one transfer, and all can trade with it. */
static void blocks_deal(struct partition *partition, const struct census *census)
{
    shares_find(partition, census, partition->dealt);
    uint32_t devices = partition->places & ~WEFT_PLACE_CPU;
    double whole = weight_of_all(partition), gaps = fmax(__builtin_popcount(devices) - 1, 1), due = 0;
    int owner = WEFT_HOST;
    for (struct block *block = partition->blocks.at; block != partition->blocks.at + partition->blocks.count;
         block++) {
        while (due < block->weight / 2 &&
               (devices || (owner != WEFT_HOST && partition->dealt[WEFT_HOST] > 0))) {
            owner = owner == WEFT_HOST ? __builtin_ctz(devices) : WEFT_HOST;
            devices &= ~(1U << owner);
            due += whole * partition->dealt[owner] / (owner == WEFT_HOST ? gaps : 1);
        }
        block->owner = owner;
        due -= block->weight;
    }
}

/* Addresses are only a hint of which jobs belong together. The graph tells whether it was a good one. */
static bool cuts_few_edges(const struct partition *partition, const struct survey *survey)
{
    size_t edges = 0, cut = 0;
    for (uint32_t i = 0; i < survey->nodes.count; i++) {
        const struct node *node = &survey->nodes.at[i];
        uint32_t from = block_find(partition, survey, i);
        for (uint32_t edge = 0; from != NO_BLOCK && edge < node->edge_count; edge++) {
            uint32_t to = block_find(partition, survey, survey->edges.at[node->first_edge + edge]);
            edges += to != NO_BLOCK;
            cut += to != NO_BLOCK && partition->blocks.at[to].owner != partition->blocks.at[from].owner;
        }
    }
    return 3 * cut <= edges;
}

static bool settle(struct partition *partition, const struct survey *survey, const struct census *census,
                   bool was_unsettled)
{
    if (census->typical <= MOST * census->all) return false;
    if (census->known > MOST * census->typical) {
        /* A deal moves much, so one survey's times are not enough. */
        bool has_drifted = shares_have_drifted(partition, census);
        if (has_drifted && was_unsettled) blocks_deal(partition, census);
        partition->is_unsettled = has_drifted && !was_unsettled;
        return true;
    }
    /* Until the second sweep is well under way, some blocks may not have been seen. */
    if (4 * census->repeated < census->jobs) {
        partition->is_unsettled = census->jobs > partition->typical_jobs;
        return false;
    }
    if (blocks_list(partition, survey, census->jobs)) {
        blocks_deal(partition, census);
        if (cuts_few_edges(partition, survey)) return true;
    }
    partition->blocks.count = 0;
    return false;
}

void partition_renew(struct partition *partition, const struct survey *survey, size_t followed)
{
    bool was_unsettled = partition->is_unsettled;
    partition->in_force = partition->is_unsettled = false;
    if (survey->places == 1 || !describe_typical(partition, survey)) return;
    struct census census = census_take(partition, survey);
    partition->in_force =
        settle(partition, survey, &census, was_unsettled) && !partition_has_few_jobs(partition, followed / 2);
    partition->typical_jobs = census.jobs;
}
