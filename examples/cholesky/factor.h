/* Tiled Cholesky factorisation of a plain column-major array. */
#ifndef CHOLESKY_FACTOR_H
#define CHOLESKY_FACTOR_H

#include <weft.h>

/* Submits the tasks that replace the lower triangle of the n x n matrix `a` by L, where A = L L'.
 * `update_place` is a weft_on or weft_on_device for the trailing updates. The rest runs on the CPU. */
void factor_submit(double *a, size_t n, size_t tile, weft_item update_place);

#endif
