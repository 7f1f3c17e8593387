/* The data of the synthetic tasks. An update's result depends on the order of all earlier ones that
 * reach it, and does not depend on the delay. */
#ifndef BENCH_CELL_H
#define BENCH_CELL_H

#include <stddef.h>
#include <stdint.h>

struct cell {
    _Alignas(64) uint64_t value;
    uint64_t number;
};

void cells_fill(struct cell *cells, size_t count);

/* "even" gives every update the same delay, as at the start. "uneven" draws each task's from eight that
 * double from one to the next, with about the same mean, and "shifting" draws it anew each time that the
 * task runs. Exits on any other name. */
void delays_choose(const char *name);

/* Returns `value` after `steps` multiplications, each of which needs the one before. */
uint64_t value_delay(uint64_t value, long steps);

#endif
