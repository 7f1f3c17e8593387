/* The graphs of the mixed section. */
#ifndef BENCH_MIXED_CASES_H
#define BENCH_MIXED_CASES_H

#include "mixed/plan.h"

enum { CASE_COUNT = 6, LEAST_TILES = 3 };

extern const struct mixed_case {
    const char *name;
    int tiles, most_tiles; /* along a side */
    void (*build)(struct plan *plan, int tiles);
} mixed_cases[CASE_COUNT];

/* Exits if there is no such name. */
int case_find(const char *name);

void sparse_build(struct plan *plan, int side);

#endif
