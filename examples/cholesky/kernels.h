#ifndef CHOLESKY_KERNELS_H
#define CHOLESKY_KERNELS_H

#include <weft.h>

/* Each kernel takes the shape, then a pointer and a leading dimension for each tile, the written one last. */
struct shape {
    int rows, columns, depth;
};

extern weft_kernel potrf, trsm, syrk, gemm;

#endif
