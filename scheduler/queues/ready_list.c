#include "ready_list.h"

#include <math.h>
#include <string.h>

/* Surveying a node takes about 0.2 µs, so surveys take at most a hundredth of one core, or a tenth while
 * estimates change. */
enum { REST_PER_NODE_NS = 20000, OUTDATED_REST_PER_NODE_NS = 2000, GROWTH_BEFORE_SURVEY = 256 };
enum { LAG_MEMORY = 32 };
/* Data moves when jobs are taken, so a look at it holds until each place has taken about so many. */
enum { TAKES_PER_LOOK = 16 };

/* Surveys are spaced so that each finds this share of its jobs new. Each job is then surveyed a few times. */
static const double NEW_SHARE = 0.25;
static const double PATIENCE_STEP = 8, MOST_PATIENCE = 64;

void ready_list_init(struct ready_list *list, const weft_machine *machine)
{
    *list = (struct ready_list){.survey.machine = machine, .patience = 1};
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

void ready_list_wake(struct ready_list *list, uint32_t places)
{
    list->to_wake |= places;
    count_change(list);
}

static int compare_urgency(const void *left, const void *right, void *data)
{
    const struct ready *a = left, *b = right;
    const struct node *x = ready_list_node(data, a->node), *y = ready_list_node(data, b->node);
    if (x->priority != y->priority) return x->priority > y->priority ? 1 : -1;
    if (a->job->depth != b->job->depth) return a->job->depth > b->job->depth ? 1 : -1;
    if ((a->block == NO_BLOCK) != (b->block == NO_BLOCK)) return a->block == NO_BLOCK ? 1 : -1;
    if (a->block == NO_BLOCK && x->path != y->path) return x->path > y->path ? 1 : -1;
    return (a->job->order < b->job->order) - (a->job->order > b->job->order);
}

static void sort_by_urgency(struct ready_list *list)
{
    if (list->ready.count)
        qsort_r(list->ready.at, list->ready.count, sizeof *list->ready.at, compare_urgency, list);
}

void ready_list_divide(struct ready_list *list, float cpus_below)
{
    if (cpus_below == list->survey.cpus_below) return;
    survey_divide(&list->survey, cpus_below);
    sort_by_urgency(list);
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
    atomic_store_explicit(&list->weighs_transfers, !ready_list_is_partitioned(list), memory_order_relaxed);
    if (!was_partitioned && !ready_list_is_partitioned(list)) return;
    for (struct ready *ready = list->ready.at; ready != list->ready.at + list->ready.count; ready++) {
        ready->block = block_of(list, ready->node);
        list->to_wake |= ready->places;
    }
    count_change(list);
}

/* After a survey, while the counts are still those of the one before. */
static void patience_adjust(struct ready_list *list)
{
    double all = (double)list->survey.nodes.count;
    double known = fmax((double)list->surveyed_nodes - (double)list->finished_since, 0);
    double new_share = all > known ? (all - known) / all : 0;
    double factor = new_share * PATIENCE_STEP > NEW_SHARE ? NEW_SHARE / new_share : PATIENCE_STEP;
    list->patience = new_share > 2 * NEW_SHARE ? 1 : fmin(fmax(list->patience * factor, 1), MOST_PATIENCE);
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
    for (size_t i = 0; i < list->ready.count; i++) {
        struct ready *ready = &list->ready.at[i];
        ready->node = survey_add(survey, ready->job, --left);
        ready->effort = 0;
        ready->leeway_ns = 0;
    }
    list->outdated = false;
    if (list->partition) partition_again(list);
    sort_by_urgency(list);
    patience_adjust(list);
    list->finished_since = 0;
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
    bool is_half_done = 2 * list->finished_since >= list->surveyed_nodes;
    double rest =
        list->outdated ? OUTDATED_REST_PER_NODE_NS : REST_PER_NODE_NS * (is_half_done ? 1 : list->patience);
    return list->now - list->surveyed_at > rest * (double)list->surveyed_nodes ||
           survey->nodes.count > 2 * list->surveyed_nodes + GROWTH_BEFORE_SURVEY;
}

static void enter(struct ready_list *list)
{
    queue_lock(&list->lock);
    list->now = (double)list->survey.machine->now();
}

void ready_list_open(struct ready_list *list, int place, unsigned in_flight)
{
    enter(list);
    /* What the list takes to be running there may be waiting for a token or a download. */
    if (in_flight == 0) list->busy_devices &= ~(1U << place);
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

/* After the node's estimates have been renewed. */
static void times_accept(struct ready_list *list, uint32_t index)
{
    const struct node *node = ready_list_node(list, index);
    float before = node->ns, acceleration = node->acceleration;
    survey_sum_up(&list->survey, index);
    list->outdated |= node->ns > 2 * before || before > 2 * node->ns ||
                      node->acceleration > 2 * acceleration || acceleration > 2 * node->acceleration;
}

static void times_renew(struct ready_list *list, uint32_t index, const weft_job *job)
{
    struct survey *survey = &list->survey;
    estimate_times(survey->machine, job, job->places, survey->places, survey_estimates(survey, index));
    times_accept(list, index);
}

void ready_list_look(struct ready_list *list, struct ready *ready)
{
    struct survey *survey = &list->survey;
    struct estimate *estimates = survey_estimates(survey, ready->node);
    if (!ready->effort || list->takes - ready->looked_in > TAKES_PER_LOOK * (unsigned)survey->places) {
        ready->effort = estimate_transfers(survey->machine, ready->job, survey->places, estimates);
        ready->looked_in = list->takes;
    }
    if (!survey_is_sure(survey, ready->node)) times_renew(list, ready->node, ready->job);
}

static void booked_set(struct ready_list *list, int place, double ns)
{
    atomic_store_explicit(&list->booked_ns[place], (float)ns, memory_order_relaxed);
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
    list->busy_workers -= place == WEFT_HOST;
    if (place == WEFT_HOST) return place;
    list->free_at[place] = list->now;
    list->busy_devices &= ~(1U << place);
    for (struct running *running = list->running.at; running != end - 1; running++) {
        if (running->place != place) continue;
        running->until = list->free_at[place] += running->ns;
        list->busy_devices |= 1U << place;
    }
    booked_set(list, place, list->free_at[place] - list->now);
    return place;
}

void ready_list_appraise(struct ready_list *list, const weft_job *job, struct appraisal *appraisal)
{
    const weft_machine *machine = list->survey.machine;
    appraisal->places = machine->places();
    memset(appraisal->estimates, 0, (size_t)appraisal->places * sizeof *appraisal->estimates);
    estimate_times(machine, job, job->places, appraisal->places, appraisal->estimates);
    appraisal->effort = atomic_load_explicit(&list->weighs_transfers, memory_order_relaxed)
                            ? estimate_transfers(machine, job, appraisal->places, appraisal->estimates)
                            : 0;
}

struct ready *ready_list_admit(struct ready_list *list, weft_job *job, const struct appraisal *appraisal)
{
    /* A job that comes back has waited for its data, which should not have moved in vain. */
    uint32_t kept_at = job->followed ? job->places & 1U << stop_running(list, job) : 0;
    size_t followed = list->ready.count + list->running.count + 1;
    if (!list_reserve(&list->ready, followed) || !list_reserve(&list->running, followed)) return NULL;
    struct ready entry = {.job = job,
                          .node = survey_add(&list->survey, job, 0),
                          .places = job->places,
                          .declined = kept_at ? job->places & ~kept_at : 0,
                          .numa_node = NOT_ASKED};
    if (entry.node == NO_NODE || job->places >> (list->survey.places - 1) > 1) return NULL;
    struct node *node = ready_list_node(list, entry.node);
    node->started = false;
    node->places = job->places; /* a device may have refused it */
    if (appraisal->places == list->survey.places) {
        memcpy(survey_estimates(&list->survey, entry.node), appraisal->estimates,
               (size_t)appraisal->places * sizeof *appraisal->estimates);
        times_accept(list, entry.node);
        entry.effort = appraisal->effort;
        entry.looked_in = list->takes;
    } else {
        times_renew(list, entry.node, job);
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
    struct appraisal appraisal;
    ready_list_appraise(list, job, &appraisal);
    /* A survey now would miss this job, which may lead to the whole graph. It is left to the next pop. */
    enter(list);
    if (appraisal.places > list->survey.places && survey_is_due(list)) survey_again(list);
    struct ready *ready = ready_list_admit(list, job, &appraisal);
    if (ready) {
        if (job->places & ~atomic_load_explicit(&list->ready_places, memory_order_relaxed))
            atomic_fetch_or_explicit(&list->ready_places, job->places, memory_order_relaxed);
        count_change(list);
    }
    ready_list_close(list);
    return ready != NULL;
}

weft_job *ready_list_take(struct ready_list *list, struct ready *ready, int place, double wait_ns,
                          enum weft_reason reason)
{
    weft_job *job = ready->job;
    const struct estimate *estimate = &survey_estimates(&list->survey, ready->node)[place];
    /* The version that was in doubt may have been tried since. */
    if (estimate->doubt) times_renew(list, ready->node, job);
    double start = list->now + wait_ns, ns = (double)estimate->ns;
    if (place != WEFT_HOST && list->free_at[place] > start) start = list->free_at[place];
    list->free_at[place] = start + ns;
    if (place != WEFT_HOST) booked_set(list, place, ready_list_booked(list, place) + ns);
    list->busy_workers += place == WEFT_HOST;
    list->takes++;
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
    list->finished_since++;
    ready_list_close(list);
}

bool ready_list_leave_to(struct ready_list *list, struct ready *ready, int place, uint32_t others)
{
    others &= ready_list_willing(list, ready) & ~(1U << place);
    if (others && !(ready->declined >> place & 1)) {
        ready->declined |= 1U << place;
        list->awaits_cpu |= others & WEFT_PLACE_CPU;
        ready_list_wake(list, others);
    }
    return others != 0;
}

struct ready *ready_list_first(struct ready_list *list, int place, const weft_filter *filter)
{
    for (size_t i = list->ready.count; i-- > 0;) {
        struct ready *ready = &list->ready.at[i];
        if (ready->places >> place & 1 && (!filter || filter->admits(filter, ready->job))) return ready;
    }
    return NULL;
}
