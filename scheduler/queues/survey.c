#include "survey.h"

#include "note.h"
#include <math.h>
#include <string.h>

void survey_restart(struct survey *survey)
{
    if (++survey->stamp == 0) survey->stamp = 1;
    survey->places = survey->machine->places();
    survey->nodes.count = survey->edges.count = survey->kinds = 0;
    memset(survey->examples, 0, sizeof survey->examples);
}

void survey_free(struct survey *survey)
{
    free(survey->nodes.at);
    free(survey->estimates.at);
    free(survey->edges.at);
    free(survey->path.at);
    free(survey->found.at);
}

static uint32_t node_of(const struct survey *survey, weft_job *job)
{
    /* The note may be of an earlier survey. It is 0 in a new job that has taken a finished one's address. */
    uint32_t index = note_load(survey->machine, job, NOTE_SURVEY) - 1;
    return index < survey->nodes.count && survey->nodes.at[index].job == job ? index : NO_NODE;
}

/* The slot of the node's kind, or the empty one that it would get. */
static uint32_t *example_of(struct survey *survey, const struct node *node)
{
    uint64_t kind = (uintptr_t)node->profile + (uint64_t)node->move_ns;
    for (uint64_t slot = kind * 0x9E3779B97F4A7C15U >> (64 - SURVEY_SLOT_BITS);; slot++) {
        uint32_t *example = &survey->examples[slot % SURVEY_SLOTS];
        if (!*example) return example;
        const struct node *other = &survey->nodes.at[*example - 1];
        if (other->profile == node->profile && other->move_ns == node->move_ns) return example;
    }
}

static void example_set(struct survey *survey, uint32_t index)
{
    uint32_t *example = example_of(survey, &survey->nodes.at[index]);
    if (!*example && survey->kinds == SURVEY_SLOTS / 2) return;
    survey->kinds += !*example;
    *example = index + 1;
}

void survey_sum_up(struct survey *survey, uint32_t index)
{
    struct node *node = &survey->nodes.at[index];
    if (node->profile) example_set(survey, index);
    struct estimate *estimates = survey_estimates(survey, index);
    int64_t least = INT64_MAX;
    for (int place = 0; place < survey->places; place++)
        if (node->places >> place & 1 && estimates[place].ns >= 0 && estimates[place].ns < least)
            least = estimates[place].ns;
    if (least == INT64_MAX) least = node->places ? GUESS_NS : 0;
    node->ns = (float)least;
    node->device_ns = 0;
    for (int place = 0; place < survey->places; place++) {
        if (estimates[place].ns < 0) estimates[place].ns = least;
        float ns = (float)estimates[place].ns;
        if (place > 0 && ns > 0 && (node->device_ns == 0 || ns < node->device_ns)) node->device_ns = ns;
    }
    node->acceleration = !(node->places & WEFT_PLACE_CPU) ? INFINITY
                         : node->device_ns > 0            ? (float)estimates[WEFT_HOST].ns / node->device_ns
                                                          : 0;
}

static void find_paths(struct survey *survey, uint32_t index)
{
    struct node *node = &survey->nodes.at[index];
    float rank = 0, path = 0;
    for (uint32_t edge = node->first_edge; edge < node->first_edge + node->edge_count; edge++) {
        const struct node *later = &survey->nodes.at[survey->edges.at[edge]];
        if (later->rank > rank) rank = later->rank;
        if (later->path > path) path = later->path;
    }
    float lag = node->places ? survey->lag : 0;
    node->rank = rank + lag + node->ns;
    node->path = path + lag +
                 (survey_belongs_on_cpus(survey, node) ? (float)survey_estimates(survey, index)[WEFT_HOST].ns
                                                       : node->ns);
}

void survey_divide(struct survey *survey, float cpus_below)
{
    survey->cpus_below = cpus_below;
    for (uint32_t i = 0; i < survey->nodes.count; i++) find_paths(survey, i);
}

static void times_find(struct survey *survey, uint32_t index)
{
    struct node *node = &survey->nodes.at[index];
    uint32_t known = node->profile ? *example_of(survey, node) - 1 : NO_NODE;
    const struct node *example = known != NO_NODE ? &survey->nodes.at[known] : NULL;
    if (example && example->places == node->places) {
        memcpy(survey_estimates(survey, index), survey_estimates(survey, known),
               (size_t)survey->places * sizeof(struct estimate));
        node->ns = example->ns;
        node->device_ns = example->device_ns;
        node->acceleration = example->acceleration;
    } else {
        estimate_times(survey->machine, node->job, node->places, survey->places,
                       survey_estimates(survey, index));
        survey_sum_up(survey, index);
    }
}

/* Takes the step's successors off the list of those found. */
static uint32_t append(struct survey *survey, const struct step *step)
{
    weft_job *job = step->job;
    uint32_t index = (uint32_t)survey->nodes.count++;
    uint32_t places = __atomic_load_n(&job->places, __ATOMIC_RELAXED);
    struct node *node = &survey->nodes.at[index];
    *node = (struct node){.job = job,
                          .first_edge = (uint32_t)survey->edges.count,
                          .places = places & ((2U << (survey->places - 1)) - 1),
                          .priority = places ? __atomic_load_n(&job->priority, __ATOMIC_RELAXED) : INT32_MIN};
    if (places & (places - 1)) {
        weft_block block = survey->machine->block(job);
        node->centre = block.centre;
        node->move_ns = (float)block.ns;
        if (block.ns > 0) node->profile = survey->machine->profile(job);
    }
    times_find(survey, index);
    for (size_t i = step->first_found; i < survey->found.count; i++) {
        if (!list_reserve(&survey->edges, survey->edges.count + 1)) break;
        const struct node *later = &survey->nodes.at[survey->found.at[i]];
        survey->edges.at[survey->edges.count++] = survey->found.at[i];
        node->edge_count++;
        if (later->priority > node->priority) node->priority = later->priority;
    }
    survey->found.count = step->first_found;
    find_paths(survey, index);
    note_store(survey->machine, job, NOTE_SURVEY, index + 1);
    return index;
}

static bool has_room(struct survey *survey, size_t more)
{
    size_t nodes = survey->nodes.count + more;
    return list_reserve(&survey->nodes, nodes) &&
           list_reserve(&survey->estimates, nodes * (size_t)survey->places) &&
           list_reserve(&survey->path, survey->path.count + 1);
}

uint32_t survey_add(struct survey *survey, weft_job *job, size_t reserved)
{
    uint32_t index = node_of(survey, job);
    if (index != NO_NODE || !has_room(survey, 1)) return index;
    survey->path.at[survey->path.count++] = (struct step){.job = job};
    while (survey->path.count) {
        struct step *step = &survey->path.at[survey->path.count - 1];
        weft_job *next = survey->machine->successor(step->job, &step->cursor);
        if (!next) {
            index = append(survey, step);
            survey->path.count--;
        } else if ((index = node_of(survey, next)) == NO_NODE &&
                   has_room(survey, survey->path.count + 1 + reserved)) {
            survey->path.at[survey->path.count++] =
                (struct step){.job = next, .first_found = survey->found.count};
        }
        if (index != NO_NODE && survey->path.count && list_reserve(&survey->found, survey->found.count + 1))
            survey->found.at[survey->found.count++] = index;
    }
    return index;
}
