/* Ready jobs in order of urgency, and the jobs that are running, for policies that look ahead.
 *
 * The board follows each job from its push to its finish. Until then none of its descendants can finish,
 * which is what makes it safe to survey them. */
#ifndef WEFT_QUEUES_BOARD_H
#define WEFT_QUEUES_BOARD_H

#include "lock.h"
#include "territory.h"

enum { NOT_ASKED = -2, NO_OWNER = -1 };

struct ready {
    weft_job *job;
    uint32_t node;
    uint32_t declined; /* the places that have left it to others */
    uint32_t plot;     /* with one, it is its owner's alone */
    int numa_node;
};

struct running {
    weft_job *job;
    uint32_t node;
    int place;
    double ns, until, taken_at;
};

/* All but the atomics is under the lock. Idle workers keep reading those, so they have a line to themselves.
 */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
struct board {
    _Alignas(QUEUE_CACHE_LINE) atomic_size_t followed; /* ready or running */
    atomic_uint ready_places;                          /* includes those of every ready job */
    atomic_bool urgent;                                /* a ready job has a priority above 0 */
    atomic_uint changes;                               /* counts pushes, takes and finishes */
    _Alignas(QUEUE_CACHE_LINE) atomic_bool lock;
    double now;
    LIST(struct ready) ready; /* by priority and then by rank, or with a plot by age; the most urgent last */
    LIST(struct running) running;
    double free_at[WEFT_MAX_PLACES];   /* when each device will have finished what it has */
    double booked_ns[WEFT_MAX_PLACES]; /* how long that takes in all */
    uint32_t busy_devices;
    double lag; /* how long a device's jobs have lately waited for data and for their turn */
    struct survey survey;
    double surveyed_at;
    size_t surveyed_nodes;
    struct territory *territory; /* NULL unless the policy keeps one */
    double trades_from[WEFT_MAX_PLACES];
    uint32_t to_wake;
    bool outdated; /* estimates have changed much */
};

void board_init(struct board *board, const weft_machine *machine);
void board_free(struct board *board);

/* These two take the lock themselves. A push fails if memory ran out. */
bool board_push(struct board *board, weft_job *job);
void board_finish(struct board *board, weft_job *job);

/* Takes the lock, and renews the survey if that is due. */
void board_open(struct board *board);
void board_close(struct board *board);

static inline bool board_offers(struct board *board, int place)
{
    return atomic_load_explicit(&board->ready_places, memory_order_relaxed) >> place & 1;
}

static inline bool board_is_urgent(struct board *board)
{
    return atomic_load_explicit(&board->urgent, memory_order_relaxed);
}

static inline struct node *board_node(const struct board *board, uint32_t node)
{
    return &board->survey.nodes.at[node];
}

static inline double board_time(const struct board *board, uint32_t node, int place)
{
    return (double)survey_estimates(&board->survey, node)[place].ns;
}

static inline bool board_is_divided(const struct board *board)
{
    return board->territory && board->territory->in_force;
}

static inline int board_owner(const struct board *board, const struct ready *ready)
{
    return ready->plot == NO_PLOT ? NO_OWNER : board->territory->plots.at[ready->plot].owner;
}

/* Hands out a ready job, whose data will be there after `wait_ns`. */
weft_job *board_take(struct board *board, struct ready *ready, int place, double wait_ns,
                     enum weft_reason reason);
/* Makes a job that was never pushed ready, for board_take or board_withdraw. NULL if memory ran out. */
struct ready *board_admit(struct board *board, weft_job *job);
void board_withdraw(struct board *board, struct ready *ready);

/* The places that will yet consider the job: never none. A busy device does, when it has finished. */
static inline uint32_t board_willing(const struct board *board, const struct ready *ready)
{
    return ready->job->places & (~ready->declined | board->busy_devices);
}

/* An idle place passes over a job, and wakes the willing among `others`. False if there are none,
 * and then it must not. */
bool board_leave_to(struct board *board, struct ready *ready, int place, uint32_t others);

/* The most urgent job that the place can run and the filter admits, or NULL. */
struct ready *board_first(struct board *board, int place, const weft_filter *filter);

#endif
