/* The trailing updates, which are nearly all of the work, have a CLBlast version too. */
#include "kernels.h"

#include "census.h"

#include <cblas.h>
#include <clblast_c.h>
#include <lapacke.h>

/* For the tile at arg[i], the arguments that BLAS and CLBlast take for a matrix. */
#define HOST_TILE(i) arg[i], (int)weft_arg(arg, (i) + 1, size_t)
#define DEVICE_TILE(i)                                                                              \
    weft_arg(arg, i, weft_cl_buffer).mem, weft_arg(arg, i, weft_cl_buffer).offset / sizeof(double), \
        weft_arg(arg, (i) + 1, size_t)

static void potrf_cpu(void *const *arg)
{
    const struct shape *shape = arg[0];
    census_count_cpu(STEP_POTRF);
    int info = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', shape->rows, HOST_TILE(1));
    if (info != 0) weft_fail("the matrix is not positive definite (dpotrf returned %d)", info);
}

static void trsm_cpu(void *const *arg)
{
    const struct shape *shape = arg[0];
    census_count_cpu(STEP_TRSM);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, shape->rows, shape->columns,
                1, HOST_TILE(1), HOST_TILE(3));
}

static void syrk_cpu(void *const *arg)
{
    const struct shape *shape = arg[0];
    census_count_cpu(STEP_SYRK);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, shape->rows, shape->depth, -1, HOST_TILE(1), 1,
                HOST_TILE(3));
}

static void gemm_cpu(void *const *arg)
{
    const struct shape *shape = arg[0];
    census_count_cpu(STEP_GEMM);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, shape->rows, shape->columns, shape->depth, -1,
                HOST_TILE(1), HOST_TILE(3), 1, HOST_TILE(5));
}

/* An .enqueue version puts work on the queue and returns. Weft finds out when that work is done. */
static int syrk_enqueue(void *handle, void *const *arg)
{
    const struct shape *shape = arg[0];
    cl_command_queue queue = handle;
    census_count_device(STEP_SYRK, queue);
    return CLBlastDsyrk(CLBlastLayoutColMajor, CLBlastTriangleLower, CLBlastTransposeNo, shape->rows,
                        shape->depth, -1, DEVICE_TILE(1), 1, DEVICE_TILE(3), &queue, NULL);
}

static int gemm_enqueue(void *handle, void *const *arg)
{
    const struct shape *shape = arg[0];
    cl_command_queue queue = handle;
    census_count_device(STEP_GEMM, queue);
    return CLBlastDgemm(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeYes, shape->rows,
                        shape->columns, shape->depth, -1, DEVICE_TILE(1), DEVICE_TILE(3), 1, DEVICE_TILE(5),
                        &queue, NULL);
}

weft_kernel potrf = {.name = "potrf", .cpu = potrf_cpu};
weft_kernel trsm = {.name = "trsm", .cpu = trsm_cpu};
weft_kernel syrk = {.name = "syrk", .cpu = syrk_cpu, .enqueue = syrk_enqueue};
weft_kernel gemm = {.name = "gemm", .cpu = gemm_cpu, .enqueue = gemm_enqueue};
