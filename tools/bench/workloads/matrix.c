#include "workloads/matrix.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

#include "support.h"
#include "workloads/graph.h"
#include "workloads/kinds.h"

#define UNUSED __attribute__((unused))

const char *blas_start(void)
{
    openblas_set_num_threads(1);
    return openblas_get_corename();
}

/* A tile that cannot be factored shows in the residual. */
void potrf_body(long value, void *out, const void *a UNUSED, const void *b UNUSED, const void *c UNUSED)
{
    int n = (int)value;
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, out, n);
}

void trsm_body(long value, void *out, const void *a, const void *b UNUSED, const void *c UNUSED)
{
    int n = (int)value;
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, n, n, 1, a, n, out, n);
}

void syrk_body(long value, void *out, const void *a, const void *b UNUSED, const void *c UNUSED)
{
    int n = (int)value;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, -1, a, n, 1, out, n);
}

void gemm_body(long value, void *out, const void *a, const void *b, const void *c UNUSED)
{
    int n = (int)value;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, -1, a, n, b, n, 1, out, n);
}

static double number_draw(uint64_t seed)
{
    return (double)(int64_t)word_scramble(seed) * 0x1p-64;
}

/* Positive definite because the diagonal dominates. */
static double element_make(int n, int row, int column)
{
    return number_draw((uint64_t)row << 32 | (uint64_t)column) + (row == column ? n : 0);
}

static double *matrix_at(const struct matrix *matrix, int row, int column)
{
    int order = matrix->order;
    size_t block = tile_block(row / order, column / order);
    return &matrix->elements[(block * order + column % order) * order + row % order];
}

void matrix_fill(const struct matrix *matrix)
{
    int n = matrix->tiles * matrix->order;
    for (int column = 0; column < n; column++)
        for (int row = column; row < n; row++) *matrix_at(matrix, row, column) = element_make(n, row, column);
}

double matrix_residual(const struct matrix *factor)
{
    int n = factor->tiles * factor->order;
    double *x = memory_get(3 * (size_t)n, sizeof *x), *wanted = x + n, *got = wanted + n;
    for (int i = 0; i < n; i++) x[i] = number_draw(~(uint64_t)i);
    for (int column = 0; column < n; column++) {
        double projection = 0;
        for (int row = column; row < n; row++) {
            double element = element_make(n, row, column);
            wanted[row] += element * x[column];
            if (row != column) wanted[column] += element * x[row];
            projection += *matrix_at(factor, row, column) * x[row];
        }
        for (int row = column; row < n; row++) got[row] += *matrix_at(factor, row, column) * projection;
    }
    cblas_daxpy(n, -1, wanted, 1, got, 1);
    double residual = cblas_dnrm2(n, got, 1) / cblas_dnrm2(n, wanted, 1);
    free(x);
    return residual;
}
