#include "owners.h"

#include <math.h>

enum { SOUGHT_NEARBY = 64 };

/* A trade changes every sweep to come, so a place that is idle for a moment must not make many. */
static const double MOVES_BETWEEN_TRADES = 2;

static int numa_node_of(const struct ready_list *list, struct ready *ready)
{
    const weft_machine *machine = list->survey.machine;
    if (ready->numa_node == NOT_ASKED) ready->numa_node = machine->node_of(machine->block(ready->job).middle);
    return ready->numa_node;
}

struct ready *owner_find_own(struct ready_list *list, int place, int worker, const weft_filter *filter)
{
    const weft_machine *machine = list->survey.machine;
    bool cares = place == WEFT_HOST && machine->nodes[0] != machine->nodes[machine->workers - 1];
    struct ready *first = NULL;
    for (size_t i = list->ready.count, seen = 0; i-- > 0 && seen < SOUGHT_NEARBY;) {
        struct ready *ready = &list->ready.at[i];
        if (ready_list_owner(list, ready) != place || (filter && !filter->admits(filter, ready->job)))
            continue;
        if (!first) first = ready;
        if (ready_list_node(list, ready->node)->priority < ready_list_node(list, first->node)->priority)
            break;
        if (!cares || numa_node_of(list, ready) == machine->nodes[worker]) return ready;
        seen++;
    }
    return first;
}

struct ready *owner_trade(struct ready_list *list, int place, const double *free_in)
{
    struct partition *partition = list->partition;
    if (list->now < list->trades_from[place]) return NULL;
    double backlog[WEFT_MAX_PLACES] = {0};
    for (const struct ready *ready = list->ready.at; ready != list->ready.at + list->ready.count; ready++)
        if (ready->block != NO_BLOCK)
            backlog[ready_list_owner(list, ready)] +=
                ready_list_time(list, ready->node, ready_list_owner(list, ready));
    backlog[WEFT_HOST] /= list->survey.machine->workers;

    for (size_t i = list->ready.count; i-- > 0;) {
        struct ready *ready = &list->ready.at[i];
        if (ready->block == NO_BLOCK || !partition_borders(partition, ready->block, place)) continue;
        int owner = ready_list_owner(list, ready);
        double move_ns = ready_list_node(list, ready->node)->move_ns;
        if (partition_dwarfs(partition, ready_list_node(list, ready->node)) || free_in[owner] == 0 ||
            free_in[owner] + backlog[owner] < move_ns + ready_list_time(list, ready->node, place))
            continue;
        partition->blocks.at[ready->block].owner = place;
        list->trades_from[place] = list->now + MOVES_BETWEEN_TRADES * move_ns;
        list->to_wake |= 1U << place;
        return ready;
    }
    return NULL;
}
