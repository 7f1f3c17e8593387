#include "planner.h"

#include "../inlining.h"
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

static bool is_planned(struct planner *planner, const weft_job *job)
{
    if (job->places != WEFT_PLACE_CPU) return planner->machine.has_choice(job);
    if (planner_is_busy(planner) && planner->machine.places() > 1)
        return !profile_is_brief(planner->machine.profile(job));
    return planner->machine.workers > 1 && profile_grade(planner->machine.profile(job)) == GRADE_LONG;
}

void planner_push(void *state, weft_job *job, int worker)
{
    struct planner *planner = state;
    if (!is_planned(planner, job) || !board_push(&planner->board, job)) ws_push(planner->ws, job, worker);
}

long planner_backlog(void *state, int worker, const weft_job *next)
{
    struct planner *planner = state;
    bool offers = board_offers(&planner->board, WEFT_HOST);
    if (next ? offers || is_planned(planner, next) : offers && board_is_urgent(&planner->board)) return -1;
    long backlog = ws_backlog(planner->ws, worker, next);
    return backlog < 0 ? backlog : backlog + offers;
}

enum weft_route planner_route(void *state, int worker, const weft_submission *submission)
{
    return ws_route_with(((struct planner *)state)->ws, worker, submission,
                         planner_backlog(state, worker, NULL));
}
