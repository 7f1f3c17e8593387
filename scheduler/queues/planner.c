#include "planner.h"

#include <string.h>

void *planner_create(const weft_machine *machine, size_t size)
{
    struct planner *planner = aligned_alloc(_Alignof(struct planner), size);
    if (!planner) return NULL;
    memset(planner, 0, size);
    planner->machine = *machine;
    board_init(&planner->board, &planner->machine);
    if ((planner->ws = ws_create(machine))) return planner;
    free(planner);
    return NULL;
}

void planner_destroy(void *state)
{
    struct planner *planner = state;
    ws_destroy(planner->ws);
    board_free(&planner->board);
    free(planner);
}

void planner_finished(void *state, weft_job *job)
{
    board_finish(&((struct planner *)state)->board, job);
}

void planner_push(void *state, weft_job *job, int worker)
{
    struct planner *planner = state;
    bool planned = job->places == WEFT_PLACE_CPU ? planner_is_busy(planner) && !planner->machine.is_short(job)
                                                 : planner->machine.has_choice(job);
    if (!planned || !board_push(&planner->board, job)) ws_push(planner->ws, job, worker);
}

long planner_backlog(void *state, int worker)
{
    struct planner *planner = state;
    return board_offers(&planner->board, WEFT_HOST) ? -1 : ws_backlog(planner->ws, worker);
}
