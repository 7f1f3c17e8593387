/* What the policies that look ahead have in common: a board for the jobs that are worth a decision, and work
 * stealing for the rest. A policy's state begins with a planner. */
#ifndef WEFT_QUEUES_PLANNER_H
#define WEFT_QUEUES_PLANNER_H

#include "../ws.h"
#include "board.h"

struct planner {
    weft_machine machine;
    void *ws;
    struct board board;
};

/* Returns `size` bytes, zeros after the planner, or NULL. */
void *planner_create(const weft_machine *machine, size_t size);
void planner_destroy(void *state);
void planner_finished(void *state, weft_job *job);

static inline bool planner_is_busy(struct planner *planner)
{
    return atomic_load_explicit(&planner->board.followed, memory_order_relaxed) != 0;
}

/* Uses the board for a job that has a choice of place or version or is long, and among devices' jobs for all
 * CPU jobs but the short ones. */
void planner_push(void *state, weft_job *job, int worker);

long planner_backlog(void *state, int worker, const weft_job *next);
enum weft_route planner_route(void *state, int worker, const weft_submission *submission);

/* Work stealing's jobs go first, being short, unless the board has one of higher priority. */
static inline weft_job *planner_pop(struct planner *planner, int worker, const weft_filter *filter,
                                    weft_job *(*pop_at)(struct planner *planner, int place, int worker,
                                                        const weft_filter *filter, unsigned in_flight))
{
    bool board_first = board_is_urgent(&planner->board) && ws_backlog(planner->ws, worker, NULL) >= 0;
    weft_job *job = board_first ? pop_at(planner, WEFT_HOST, worker, filter, 0) : NULL;
    if (!job) job = ws_pop(planner->ws, worker, filter);
    return job || board_first ? job : pop_at(planner, WEFT_HOST, worker, filter, 0);
}

/* Whether a device with this much in flight has enough to hide its transfers and its thread's delays. */
static inline bool planner_device_is_fed(struct board *board, int place, unsigned in_flight)
{
    /* What the board takes to be running there may be waiting for a token or a download. */
    if (in_flight == 0) board->busy_devices &= ~(1U << place);
    enum { DEPTH = 2, GREATEST_DEPTH = 32, LEAD_NS = 150000 };
    return in_flight >= GREATEST_DEPTH ||
           (in_flight >= DEPTH && board->booked_ns[place] * (in_flight - 1) > (double)LEAD_NS * in_flight);
}

#define PLANNER_FUNCTIONS .abi = WEFT_POLICY_ABI, .destroy = planner_destroy, .finished = planner_finished

#endif
