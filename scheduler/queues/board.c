#include "board.h"

#include <string.h>

/* Surveying a node takes under a microsecond, so surveys take a few percent of one core. */
enum { REST_PER_NODE_NS = 20000, OUTDATED_REST_PER_NODE_NS = 2000, GROWTH_BEFORE_SURVEY = 256 };
enum { LAG_MEMORY = 32 };

void board_init(struct board *board, const weft_machine *machine)
{
    *board = (struct board){.survey.machine = machine};
}

void board_free(struct board *board)
{
    survey_free(&board->survey);
    if (board->territory) territory_free(board->territory);
    free(board->ready.at);
    free(board->running.at);
}

static void count_change(struct board *board)
{
    atomic_store_explicit(&board->changes, atomic_load_explicit(&board->changes, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static int compare_urgency(const void *left, const void *right, void *data)
{
    const struct ready *a = left, *b = right;
    const struct node *x = board_node(data, a->node), *y = board_node(data, b->node);
    if (x->priority != y->priority) return x->priority > y->priority ? 1 : -1;
    if (a->job->depth != b->job->depth) return a->job->depth > b->job->depth ? 1 : -1;
    if ((a->plot == NO_PLOT) != (b->plot == NO_PLOT)) return a->plot == NO_PLOT ? 1 : -1;
    if (a->plot == NO_PLOT && x->rank != y->rank) return x->rank > y->rank ? 1 : -1;
    return (a->job->order < b->job->order) - (a->job->order > b->job->order);
}

static uint32_t plot_of(const struct board *board, uint32_t node)
{
    return board_is_divided(board) ? territory_find(board->territory, &board->survey, node) : NO_PLOT;
}

/* Jobs may pass to places that have gone to sleep. */
static void divide_again(struct board *board)
{
    bool was_divided = board_is_divided(board);
    territory_renew(board->territory, &board->survey, board->ready.count + board->running.count);
    board->outdated = board->territory->is_unsettled;
    if (!was_divided && !board_is_divided(board)) return;
    for (struct ready *ready = board->ready.at; ready != board->ready.at + board->ready.count; ready++) {
        ready->plot = plot_of(board, ready->node);
        board->to_wake |= ready->job->places;
    }
    count_change(board);
}

static void survey_again(struct board *board)
{
    struct survey *survey = &board->survey;
    size_t left = board->ready.count + board->running.count;
    survey_restart(survey);
    survey->lag = (float)board->lag / 2; /* urgent jobs wait less than most */
    for (size_t i = 0; i < board->running.count; i++) {
        struct running *running = &board->running.at[i];
        running->node = survey_add(survey, running->job, --left);
        board_node(board, running->node)->started = true;
    }
    for (size_t i = 0; i < board->ready.count; i++)
        board->ready.at[i].node = survey_add(survey, board->ready.at[i].job, --left);
    board->outdated = false;
    if (board->territory) divide_again(board);
    if (board->ready.count)
        qsort_r(board->ready.at, board->ready.count, sizeof *board->ready.at, compare_urgency, board);
    board->surveyed_at = board->now;
    board->surveyed_nodes = survey->nodes.count;
}

/* A survey has room for all followed jobs, unless devices have been found since. */
static bool survey_is_due(struct board *board)
{
    struct survey *survey = &board->survey;
    int places = survey->machine->places();
    if (places != survey->places)
        return list_reserve(&survey->estimates, (board->ready.count + board->running.count) * (size_t)places);
    if (board_is_divided(board) &&
        territory_is_deserted(board->territory, board->ready.count + board->running.count))
        return true;
    double rest =
        (double)board->surveyed_nodes * (board->outdated ? OUTDATED_REST_PER_NODE_NS : REST_PER_NODE_NS);
    return board->now - board->surveyed_at > rest ||
           survey->nodes.count > 2 * board->surveyed_nodes + GROWTH_BEFORE_SURVEY;
}

static void enter(struct board *board)
{
    queue_lock(&board->lock);
    board->now = (double)board->survey.machine->now();
}

void board_open(struct board *board)
{
    enter(board);
    if (survey_is_due(board)) survey_again(board);
}

void board_close(struct board *board)
{
    atomic_store_explicit(&board->followed, board->ready.count + board->running.count, memory_order_relaxed);
    if (board->ready.count == 0) atomic_store_explicit(&board->ready_places, 0, memory_order_relaxed);
    bool urgent =
        board->ready.count && board_node(board, board->ready.at[board->ready.count - 1].node)->priority > 0;
    atomic_store_explicit(&board->urgent, urgent, memory_order_relaxed);
    uint32_t to_wake = board->to_wake;
    board->to_wake = 0;
    queue_unlock(&board->lock);
    if (to_wake) board->survey.machine->wake(to_wake);
}

/* A device runs its jobs in order, so the others move up behind the one that has just left. Returns its
 * place. */
static int stop_running(struct board *board, weft_job *job)
{
    struct running *gone = board->running.at, *end = gone + board->running.count;
    while (gone->job != job) gone++;
    int place = gone->place;
    double waited = board->now - gone->taken_at - gone->ns;
    if (place != WEFT_HOST && waited > 0) board->lag += (waited - board->lag) / LAG_MEMORY;
    memmove(gone, gone + 1, (size_t)(end - gone - 1) * sizeof *gone);
    board->running.count--;
    job->followed = false;
    count_change(board);
    if (place == WEFT_HOST) return place;
    board->free_at[place] = board->now;
    board->busy_devices &= ~(1U << place);
    for (struct running *running = board->running.at; running != end - 1; running++) {
        if (running->place != place) continue;
        running->until = board->free_at[place] += running->ns;
        board->busy_devices |= 1U << place;
    }
    board->booked_ns[place] = board->free_at[place] - board->now;
    return place;
}

struct ready *board_admit(struct board *board, weft_job *job)
{
    /* A job that comes back has waited for its data, which should not have moved in vain. */
    uint32_t kept_at = job->followed ? job->places & 1U << stop_running(board, job) : 0;
    size_t followed = board->ready.count + board->running.count + 1;
    if (!list_reserve(&board->ready, followed) || !list_reserve(&board->running, followed)) return NULL;
    struct ready entry = {.job = job,
                          .node = survey_add(&board->survey, job, 0),
                          .declined = kept_at ? job->places & ~kept_at : 0,
                          .numa_node = NOT_ASKED};
    if (entry.node == NO_NODE || job->places >> (board->survey.places - 1) > 1) return NULL;
    struct node *node = board_node(board, entry.node);
    node->started = false;
    if (node->places != job->places) {
        node->places = job->places; /* a device has refused it */
        survey_refresh(&board->survey, entry.node, job);
    }
    entry.plot = plot_of(board, entry.node);
    if (kept_at && entry.plot != NO_PLOT && !(kept_at >> board_owner(board, &entry) & 1))
        entry.plot = NO_PLOT;

    size_t low = 0;
    for (size_t high = board->ready.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_urgency(&board->ready.at[middle], &entry, board) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    struct ready *ready = &board->ready.at[low];
    memmove(ready + 1, ready, (board->ready.count++ - low) * sizeof *ready);
    *ready = entry;
    return ready;
}

void board_withdraw(struct board *board, struct ready *ready)
{
    memmove(ready, ready + 1, (size_t)(board->ready.at + --board->ready.count - ready) * sizeof *ready);
}

bool board_push(struct board *board, weft_job *job)
{
    board_open(board);
    bool admitted = board_admit(board, job) != NULL;
    if (admitted) {
        atomic_fetch_or_explicit(&board->ready_places, job->places, memory_order_relaxed);
        count_change(board);
    }
    board_close(board);
    return admitted;
}

weft_job *board_take(struct board *board, struct ready *ready, int place, double wait_ns,
                     enum weft_reason reason)
{
    weft_job *job = ready->job;
    const weft_estimate *estimate = &survey_estimates(&board->survey, ready->node)[place];
    double start = board->now + wait_ns, ns = (double)estimate->ns;
    if (place != WEFT_HOST && board->free_at[place] > start) start = board->free_at[place];
    board->free_at[place] = start + ns;
    board->booked_ns[place] += ns;
    board->busy_devices |= 1U << place & ~WEFT_PLACE_CPU;
    board->running.at[board->running.count++] =
        (struct running){job, ready->node, place, ns, start + ns, board->now};
    board_node(board, ready->node)->started = true;
    board_withdraw(board, ready);
    count_change(board);
    job->followed = true;
    job->version = estimate->version;
    job->reason = (uint8_t)reason;
    return job;
}

void board_finish(struct board *board, weft_job *job)
{
    enter(board);
    stop_running(board, job);
    board_close(board);
}

bool board_leave_to(struct board *board, struct ready *ready, int place, uint32_t others)
{
    others &= board_willing(board, ready) & ~(1U << place);
    if (others && !(ready->declined >> place & 1)) {
        ready->declined |= 1U << place;
        board->to_wake |= others;
        count_change(board);
    }
    return others != 0;
}

struct ready *board_first(struct board *board, int place, const weft_filter *filter)
{
    for (size_t i = board->ready.count; i-- > 0;) {
        struct ready *ready = &board->ready.at[i];
        if (ready->job->places >> place & 1 && (!filter || filter->admits(filter, ready->job))) return ready;
    }
    return NULL;
}
