/* The data of the synthetic tasks. An update's result depends on the order of all earlier ones that
 * reach it, and does not depend on the delay. */
#ifndef BENCH_CELL_H
#define BENCH_CELL_H

#include <stddef.h>
#include <stdint.h>

struct cell {
    _Alignas(64) uint64_t value;
};

void cells_fill(struct cell *cells, size_t count);

/* Returns `value` after `steps` multiplications, each of which needs the one before. */
uint64_t value_delay(uint64_t value, long steps);

#endif
