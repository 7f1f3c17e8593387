#include "survey.h"

#include "note.h"

void survey_restart(struct survey *survey)
{
    if (++survey->stamp == 0) survey->stamp = 1;
    survey->places = survey->machine->places();
    survey->nodes.count = survey->edges.count = 0;
}

void survey_free(struct survey *survey)
{
    free(survey->nodes.at);
    free(survey->estimates.at);
    free(survey->edges.at);
    free(survey->path.at);
}

static uint32_t node_of(const struct survey *survey, weft_job *job)
{
    /* The note may be of an earlier survey. It is 0 in a new job that has taken a finished one's address. */
    uint32_t index = note_load(survey->machine, job, NOTE_SURVEY) - 1;
    return index < survey->nodes.count && survey->nodes.at[index].job == job ? index : NO_NODE;
}

void survey_refresh(struct survey *survey, uint32_t index, const weft_job *job)
{
    struct node *node = &survey->nodes.at[index];
    struct estimate *estimates = &survey->estimates.at[(size_t)index * (size_t)survey->places];
    int64_t least = INT64_MAX;
    for (int place = 0; place < survey->places; place++) {
        bool runs = node->places >> place & 1;
        estimates[place] = runs ? estimate_at(survey->machine, job, place) : (struct estimate){0};
        if (runs && estimates[place].ns >= 0 && estimates[place].ns < least) least = estimates[place].ns;
    }
    if (least == INT64_MAX) least = node->places ? GUESS_NS : 0;
    node->ns = (float)least;
    node->device_ns = 0;
    for (int place = 0; place < survey->places; place++) {
        if (estimates[place].ns < 0) estimates[place].ns = least;
        float ns = (float)estimates[place].ns;
        if (place > 0 && ns > 0 && (node->device_ns == 0 || ns < node->device_ns)) node->device_ns = ns;
    }
}

/* Its successors have their nodes, but for those that came since. */
static uint32_t append(struct survey *survey, weft_job *job)
{
    uint32_t index = (uint32_t)survey->nodes.count++;
    uint32_t places = __atomic_load_n(&job->places, __ATOMIC_RELAXED);
    struct node *node = &survey->nodes.at[index];
    *node = (struct node){.job = job,
                          .first_edge = (uint32_t)survey->edges.count,
                          .places = places & ((2U << (survey->places - 1)) - 1),
                          .priority = places ? __atomic_load_n(&job->priority, __ATOMIC_RELAXED) : INT32_MIN};
    survey_refresh(survey, index, job);
    if (places & (places - 1)) {
        weft_block block = survey->machine->block(job);
        node->centre = block.centre;
        node->move_ns = (float)block.ns;
    }
    weft_cursor cursor = {0};
    for (weft_job *successor; (successor = survey->machine->successor(job, &cursor));) {
        uint32_t after = node_of(survey, successor);
        if (after == NO_NODE || !list_reserve(&survey->edges, survey->edges.count + 1)) continue;
        survey->edges.at[survey->edges.count++] = after;
        node->edge_count++;
        const struct node *later = &survey->nodes.at[after];
        if (later->rank > node->rank) node->rank = later->rank;
        if (later->priority > node->priority) node->priority = later->priority;
    }
    node->rank += places ? node->ns + survey->lag : 0;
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
            index = append(survey, step->job);
            survey->path.count--;
        } else if (node_of(survey, next) == NO_NODE && has_room(survey, survey->path.count + 1 + reserved)) {
            survey->path.at[survey->path.count++] = (struct step){.job = next};
        }
    }
    return index;
}
