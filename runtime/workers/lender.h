/* What libweft-omp.so offers libweft: the idle threads of the OpenMP team that a thread has just used. */
#ifndef WEFT_WORKERS_LENDER_H
#define WEFT_WORKERS_LENDER_H

#include <stdbool.h>

struct lender {
    /* Has each other thread of that team call `work`. False if there is no team of at least that size. */
    bool (*begin)(int least_size, void (*work)(void *data), void *data);
    /* On the same thread. It waits for those calls to return. */
    void (*end)(void);
};

/* The two libraries may be of different releases, so the number changes with the struct. */
#define LENDER_SYMBOL weft_omp_lender_1
#define LENDER_NAME "weft_omp_lender_1"

#endif
