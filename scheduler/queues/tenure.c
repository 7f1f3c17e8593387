#include "tenure.h"

#include <math.h>

enum { SOUGHT_NEARBY = 64 };

/* A trade changes every sweep to come, so a place that is idle for a moment must not make many. */
static const double MOVES_BETWEEN_TRADES = 2;

static int numa_node_of(const struct board *board, struct ready *ready)
{
    const weft_machine *machine = board->survey.machine;
    if (ready->numa_node == NOT_ASKED) ready->numa_node = machine->node_of(machine->block(ready->job).middle);
    return ready->numa_node;
}

struct ready *tenure_find_own(struct board *board, int place, int worker, const weft_filter *filter)
{
    const weft_machine *machine = board->survey.machine;
    bool cares = place == WEFT_HOST && machine->nodes[0] != machine->nodes[machine->workers - 1];
    struct ready *first = NULL;
    for (size_t i = board->ready.count, seen = 0; i-- > 0 && seen < SOUGHT_NEARBY;) {
        struct ready *ready = &board->ready.at[i];
        if (board_owner(board, ready) != place || (filter && !filter->admits(filter, ready->job))) continue;
        if (!first) first = ready;
        if (board_node(board, ready->node)->priority < board_node(board, first->node)->priority) break;
        if (!cares || numa_node_of(board, ready) == machine->nodes[worker]) return ready;
        seen++;
    }
    return first;
}

struct ready *tenure_trade(struct board *board, int place, const double *free_in)
{
    struct territory *territory = board->territory;
    if (board->now < board->trades_from[place]) return NULL;
    double backlog[WEFT_MAX_PLACES] = {0};
    for (const struct ready *ready = board->ready.at; ready != board->ready.at + board->ready.count; ready++)
        if (ready->plot != NO_PLOT)
            backlog[board_owner(board, ready)] += board_time(board, ready->node, board_owner(board, ready));
    backlog[WEFT_HOST] /= board->survey.machine->workers;

    for (size_t i = board->ready.count; i-- > 0;) {
        struct ready *ready = &board->ready.at[i];
        if (ready->plot == NO_PLOT || !territory_borders(territory, ready->plot, place)) continue;
        int owner = board_owner(board, ready);
        double move_ns = board_node(board, ready->node)->move_ns;
        if (territory_dwarfs(territory, board_node(board, ready->node)) || free_in[owner] == 0 ||
            free_in[owner] + backlog[owner] < move_ns + board_time(board, ready->node, place))
            continue;
        territory->plots.at[ready->plot].owner = place;
        board->trades_from[place] = board->now + MOVES_BETWEEN_TRADES * move_ns;
        board->to_wake |= 1U << place;
        return ready;
    }
    return NULL;
}
