#include "ready_list.h"

#include <string.h>

/* Surveying a node takes under a microsecond, so surveys take a few percent of one core. */
enum { REST_PER_NODE_NS = 20000, OUTDATED_REST_PER_NODE_NS = 2000, GROWTH_BEFORE_SURVEY = 256 };
enum { LAG_MEMORY = 32 };

void ready_list_init(struct ready_list *list, const weft_machine *machine)
{
    *list = (struct ready_list){.survey.machine = machine};
}

void ready_list_free(struct ready_list *list)
{
    survey_free(&list->survey);
    if (list->partition) partition_free(list->partition);
    free(list->ready.at);
    free(list->running.at);
}

static void count_change(struct ready_list *list)
{
    atomic_store_explicit(&list->changes, atomic_load_explicit(&list->changes, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static int compare_urgency(const void *left, const void *right, void *data)
{
    const struct ready *a = left, *b = right;
    const struct node *x = ready_list_node(data, a->node), *y = ready_list_node(data, b->node);
    if (x->priority != y->priority) return x->priority > y->priority ? 1 : -1;
    if (a->job->depth != b->job->depth) return a->job->depth > b->job->depth ? 1 : -1;
    if ((a->block == NO_BLOCK) != (b->block == NO_BLOCK)) return a->block == NO_BLOCK ? 1 : -1;
    if (a->block == NO_BLOCK && x->rank != y->rank) return x->rank > y->rank ? 1 : -1;
    return (a->job->order < b->job->order) - (a->job->order > b->job->order);
}

static uint32_t block_of(const struct ready_list *list, uint32_t node)
{
    return ready_list_is_partitioned(list) ? partition_find(list->partition, &list->survey, node) : NO_BLOCK;
}

/* Jobs may pass to places that have gone to sleep. */
static void partition_again(struct ready_list *list)
{
    bool was_partitioned = ready_list_is_partitioned(list);
    partition_renew(list->partition, &list->survey, list->ready.count + list->running.count);
    list->outdated = list->partition->is_unsettled;
    if (!was_partitioned && !ready_list_is_partitioned(list)) return;
    for (struct ready *ready = list->ready.at; ready != list->ready.at + list->ready.count; ready++) {
        ready->block = block_of(list, ready->node);
        list->to_wake |= ready->job->places;
    }
    count_change(list);
}

static void survey_again(struct ready_list *list)
{
    struct survey *survey = &list->survey;
    size_t left = list->ready.count + list->running.count;
    survey_restart(survey);
    survey->lag = (float)list->lag / 2; /* urgent jobs wait less than most */
    for (size_t i = 0; i < list->running.count; i++) {
        struct running *running = &list->running.at[i];
        running->node = survey_add(survey, running->job, --left);
        ready_list_node(list, running->node)->started = true;
    }
    for (size_t i = 0; i < list->ready.count; i++)
        list->ready.at[i].node = survey_add(survey, list->ready.at[i].job, --left);
    list->outdated = false;
    if (list->partition) partition_again(list);
    if (list->ready.count)
        qsort_r(list->ready.at, list->ready.count, sizeof *list->ready.at, compare_urgency, list);
    list->surveyed_at = list->now;
    list->surveyed_nodes = survey->nodes.count;
}

/* A survey has room for all followed jobs, unless devices have been found since. */
static bool survey_is_due(struct ready_list *list)
{
    struct survey *survey = &list->survey;
    int places = survey->machine->places();
    if (places != survey->places)
        return list_reserve(&survey->estimates, (list->ready.count + list->running.count) * (size_t)places);
    if (ready_list_is_partitioned(list) &&
        partition_has_few_jobs(list->partition, list->ready.count + list->running.count))
        return true;
    double rest =
        (double)list->surveyed_nodes * (list->outdated ? OUTDATED_REST_PER_NODE_NS : REST_PER_NODE_NS);
    return list->now - list->surveyed_at > rest ||
           survey->nodes.count > 2 * list->surveyed_nodes + GROWTH_BEFORE_SURVEY;
}

static void enter(struct ready_list *list)
{
    queue_lock(&list->lock);
    list->now = (double)list->survey.machine->now();
}

void ready_list_open(struct ready_list *list)
{
    enter(list);
    if (survey_is_due(list)) survey_again(list);
}

void ready_list_close(struct ready_list *list)
{
    if (list->ready.count == 0) {
        atomic_store_explicit(&list->ready_places, 0, memory_order_relaxed);
        list->awaits_cpu = false;
    }
    bool urgent =
        list->awaits_cpu || (list->ready.count &&
                             ready_list_node(list, list->ready.at[list->ready.count - 1].node)->priority > 0);
    atomic_store_explicit(&list->urgent, urgent, memory_order_relaxed);
    uint32_t to_wake = list->to_wake;
    list->to_wake = 0;
    queue_unlock(&list->lock);
    if (to_wake) list->survey.machine->wake(to_wake);
}

/* A device runs its jobs in order, so the others move up behind the one that has just left. Returns its
 * place. */
static int stop_running(struct ready_list *list, weft_job *job)
{
    struct running *gone = list->running.at, *end = gone + list->running.count;
    while (gone->job != job) gone++;
    int place = gone->place;
    double waited = list->now - gone->taken_at - gone->ns;
    if (place != WEFT_HOST && waited > 0) list->lag += (waited - list->lag) / LAG_MEMORY;
    if (gone->doubt == DOUBT_STORED && waited > -gone->ns / 2) list->vain_trials_ns[place] += gone->ns;
    memmove(gone, gone + 1, (size_t)(end - gone - 1) * sizeof *gone);
    list->running.count--;
    job->followed = false;
    count_change(list);
    if (place == WEFT_HOST) return place;
    list->free_at[place] = list->now;
    list->busy_devices &= ~(1U << place);
    for (struct running *running = list->running.at; running != end - 1; running++) {
        if (running->place != place) continue;
        running->until = list->free_at[place] += running->ns;
        list->busy_devices |= 1U << place;
    }
    list->booked_ns[place] = list->free_at[place] - list->now;
    return place;
}

struct ready *ready_list_admit(struct ready_list *list, weft_job *job)
{
    /* A job that comes back has waited for its data, which should not have moved in vain. */
    uint32_t kept_at = job->followed ? job->places & 1U << stop_running(list, job) : 0;
    size_t followed = list->ready.count + list->running.count + 1;
    if (!list_reserve(&list->ready, followed) || !list_reserve(&list->running, followed)) return NULL;
    struct ready entry = {.job = job,
                          .node = survey_add(&list->survey, job, 0),
                          .declined = kept_at ? job->places & ~kept_at : 0,
                          .numa_node = NOT_ASKED};
    if (entry.node == NO_NODE || job->places >> (list->survey.places - 1) > 1) return NULL;
    struct node *node = ready_list_node(list, entry.node);
    node->started = false;
    if (node->places != job->places) {
        node->places = job->places; /* a device has refused it */
        survey_refresh(&list->survey, entry.node, job);
    }
    entry.block = block_of(list, entry.node);
    if (kept_at && entry.block != NO_BLOCK && !(kept_at >> ready_list_owner(list, &entry) & 1))
        entry.block = NO_BLOCK;

    size_t low = 0;
    for (size_t high = list->ready.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_urgency(&list->ready.at[middle], &entry, list) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    struct ready *ready = &list->ready.at[low];
    memmove(ready + 1, ready, (list->ready.count++ - low) * sizeof *ready);
    *ready = entry;
    return ready;
}

void ready_list_withdraw(struct ready_list *list, struct ready *ready)
{
    memmove(ready, ready + 1, (size_t)(list->ready.at + --list->ready.count - ready) * sizeof *ready);
}

bool ready_list_push(struct ready_list *list, weft_job *job)
{
    ready_list_open(list);
    bool admitted = ready_list_admit(list, job) != NULL;
    if (admitted) {
        atomic_fetch_or_explicit(&list->ready_places, job->places, memory_order_relaxed);
        count_change(list);
    }
    ready_list_close(list);
    return admitted;
}

weft_job *ready_list_take(struct ready_list *list, struct ready *ready, int place, double wait_ns,
                          enum weft_reason reason)
{
    weft_job *job = ready->job;
    const struct estimate *estimate = &survey_estimates(&list->survey, ready->node)[place];
    double start = list->now + wait_ns, ns = (double)estimate->ns;
    if (place != WEFT_HOST && list->free_at[place] > start) start = list->free_at[place];
    list->free_at[place] = start + ns;
    list->booked_ns[place] += ns;
    list->busy_devices |= 1U << place & ~WEFT_PLACE_CPU;
    list->running.at[list->running.count++] =
        (struct running){job, ready->node, place,    reason == WEFT_REASON_EXPLORING ? estimate->doubt : 0,
                         ns,  start + ns,  list->now};
    ready_list_node(list, ready->node)->started = true;
    ready_list_withdraw(list, ready);
    count_change(list);
    job->followed = true;
    job->version = estimate->version;
    job->reason = (uint8_t)reason;
    return job;
}

void ready_list_finish(struct ready_list *list, weft_job *job)
{
    enter(list);
    stop_running(list, job);
    ready_list_close(list);
}

bool ready_list_leave_to(struct ready_list *list, struct ready *ready, int place, uint32_t others)
{
    others &= ready_list_willing(list, ready) & ~(1U << place);
    if (others && !(ready->declined >> place & 1)) {
        ready->declined |= 1U << place;
        list->to_wake |= others;
        list->awaits_cpu |= others & WEFT_PLACE_CPU;
        count_change(list);
    }
    return others != 0;
}

struct ready *ready_list_first(struct ready_list *list, int place, const weft_filter *filter)
{
    for (size_t i = list->ready.count; i-- > 0;) {
        struct ready *ready = &list->ready.at[i];
        if (ready->job->places >> place & 1 && (!filter || filter->admits(filter, ready->job))) return ready;
    }
    return NULL;
}
