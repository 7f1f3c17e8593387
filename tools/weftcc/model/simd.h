/* Loops under `#pragma omp simd reduction`. Compilers would each choose an order for such a sum, so in the
 * code of a generated kernel weftcc chooses: consecutive iterations go to consecutive lanes, and the lanes
 * are combined by halving. */
#ifndef WEFTCC_SIMD_H
#define WEFTCC_SIMD_H

#include "model/nest.h"
#include "model/reducer.h"

typedef struct simd_sum {
    const node *reference; /* names the variable */
    const reducer *reducer;
} simd_sum;

typedef struct simd_loop {
    const node *statement;
    size_t pragma_begin, pragma_end;
    bool reduces;
    const loop *loop;
    list *sums; /* the floating-point ones; empty if the loop must keep its plain order */
} simd_loop;

/* NULL unless `#pragma omp simd` stands before the for statement. */
simd_loop *simd_read(const node *statement);

/* The lines to put before a loop over that many lanes. */
typedef const char *simd_hint(int lanes);

/* For a loop with sums, in both C and OpenCL C: what goes between its first clause and its body, and what
 * goes after the body. */
const char *simd_head(const simd_loop *s, simd_hint *hint, node_printer *print, void *context);
const char *simd_tail(const simd_loop *s, simd_hint *hint, node_printer *print, void *context);

#endif
