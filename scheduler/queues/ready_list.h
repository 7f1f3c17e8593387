/* Ready jobs in order of urgency, and the jobs that are running, for policies that look ahead.
 *
 * The ready list follows each job from its push to its finish. Until then none of its descendants can finish,
 * which is what makes it safe to survey them. */
#ifndef WEFT_QUEUES_READY_LIST_H
#define WEFT_QUEUES_READY_LIST_H

#include "lock.h"
#include "partition.h"

enum { NOT_ASKED = -2, NO_OWNER = -1 };

struct ready {
    weft_job *job;
    uint32_t node;
    uint32_t places;   /* the job's, which would take another cache line to read */
    uint32_t declined; /* the places that have left it to others */
    uint32_t block;    /* with one, it is its owner's alone */
    int numa_node;
    int effort;         /* of the last look at its data; 0 if its estimates have no transfers */
    unsigned looked_in; /* `takes` at that look */
    bool suits_cpu;     /* the last verdict of a scenario */
    /* The place that it was last left to, and how long it would keep that busy. If that is free within
     * `leeway_ns`, it beats the CPUs. The leeway is 0 if that is unknown. */
    uint8_t left_to;
    float left_ns, leeway_ns;
    double judged_until;
};

/* The answers about a job that no other thread can take yet, which need no lock. */
struct appraisal {
    int places;
    int effort; /* as in struct ready */
    struct estimate estimates[WEFT_MAX_PLACES];
};

struct running {
    weft_job *job;
    uint32_t node;
    int place;
    uint8_t doubt; /* that it is a trial for, or 0 */
    double ns, until, taken_at;
};

/* All but the atomics is under the lock. Idle workers keep reading those, so they have a line to themselves.
 */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct ready_list {
    _Alignas(QUEUE_CACHE_LINE) atomic_uint ready_places; /* includes those of every ready job */
    atomic_bool urgent;           /* a ready job has a priority above 0, or `awaits_cpu` */
    atomic_bool weighs_transfers; /* there is a partition, but not in force, so transfers decide */
    atomic_uint changes;          /* counts pushes, takes and finishes */
    _Alignas(QUEUE_CACHE_LINE) atomic_bool lock;
    double now;
    LIST(struct ready) ready; /* by priority and then by path, or with a block by age; the most urgent last */
    LIST(struct running) running;
    double free_at[WEFT_MAX_PLACES];        /* when each device will have finished what it has */
    double vain_trials_ns[WEFT_MAX_PLACES]; /* that stored times have turned out to be right about */
    uint32_t busy_devices;
    int busy_workers;
    unsigned takes;
    double lag; /* how long a device's jobs have lately waited for data and for their turn */
    struct survey survey;
    double surveyed_at;
    size_t surveyed_nodes, finished_since;
    double patience;             /* multiplies the rest between surveys */
    struct partition *partition; /* NULL unless the policy keeps one */
    double trades_from[WEFT_MAX_PLACES];
    uint32_t to_wake;
    bool awaits_cpu; /* an idle device has left a job to the workers, and none has found it wanting */
    bool outdated;   /* estimates have changed much */
    /* How long each device's jobs take in all. */
    _Alignas(QUEUE_CACHE_LINE) _Atomic float booked_ns[WEFT_MAX_PLACES];
};

void ready_list_init(struct ready_list *list, const weft_machine *machine);
void ready_list_free(struct ready_list *list);

/* These two take the lock themselves. A push fails if memory ran out. */
bool ready_list_push(struct ready_list *list, weft_job *job);
void ready_list_finish(struct ready_list *list, weft_job *job);

/* Takes the lock for a place that has so many jobs in flight, and renews the survey if that is due. */
void ready_list_open(struct ready_list *list, int place, unsigned in_flight);
void ready_list_close(struct ready_list *list);

/* Orders the jobs by paths on which those accelerated less than this take their time on a CPU. */
void ready_list_divide(struct ready_list *list, float cpus_below);
/* Has those places ask again, even if they have been refused. */
void ready_list_wake(struct ready_list *list, uint32_t places);

/* Renews the job's transfers if they are old, and its times if any is in doubt. */
void ready_list_look(struct ready_list *list, struct ready *ready);

static inline bool ready_list_offers(struct ready_list *list, int place)
{
    return atomic_load_explicit(&list->ready_places, memory_order_relaxed) >> place & 1;
}

static inline bool ready_list_is_urgent(struct ready_list *list)
{
    return atomic_load_explicit(&list->urgent, memory_order_relaxed);
}

static inline double ready_list_booked(struct ready_list *list, int place)
{
    return atomic_load_explicit(&list->booked_ns[place], memory_order_relaxed);
}

static inline struct node *ready_list_node(const struct ready_list *list, uint32_t node)
{
    return &list->survey.nodes.at[node];
}

static inline double ready_list_time(const struct ready_list *list, uint32_t node, int place)
{
    return (double)survey_estimates(&list->survey, node)[place].ns;
}

/* As of the last ready_list_look. */
static inline double ready_list_transfer(const struct ready_list *list, uint32_t node, int place)
{
    return survey_estimates(&list->survey, node)[place].transfer_ns;
}

static inline bool ready_list_is_partitioned(const struct ready_list *list)
{
    return list->partition && list->partition->in_force;
}

static inline int ready_list_owner(const struct ready_list *list, const struct ready *ready)
{
    return ready->block == NO_BLOCK ? NO_OWNER : list->partition->blocks.at[ready->block].owner;
}

/* Hands out a ready job, whose data will be there after `wait_ns`. */
weft_job *ready_list_take(struct ready_list *list, struct ready *ready, int place, double wait_ns,
                          enum weft_reason reason);
/* Needs no lock. */
void ready_list_appraise(struct ready_list *list, const weft_job *job, struct appraisal *appraisal);
/* Makes a job that was never pushed ready, for ready_list_take or ready_list_withdraw. NULL if memory ran
 * out. */
struct ready *ready_list_admit(struct ready_list *list, weft_job *job, const struct appraisal *appraisal);
void ready_list_withdraw(struct ready_list *list, struct ready *ready);

/* The places that will yet consider the job: never none. A busy device does, when it has finished. */
static inline uint32_t ready_list_willing(const struct ready_list *list, const struct ready *ready)
{
    return ready->places & (~ready->declined | list->busy_devices);
}

/* An idle place passes over a job, and wakes the willing among `others`. False if there are none,
 * and then it must not. */
bool ready_list_leave_to(struct ready_list *list, struct ready *ready, int place, uint32_t others);

/* The most urgent job that the place can run and the filter admits, or NULL. */
struct ready *ready_list_first(struct ready_list *list, int place, const weft_filter *filter);

#endif
