/* The textbook loops with a task for each call. The dependences all follow from the tiles that the tasks
 * name. The trailing updates, which are nearly all of the work, have a CLBlast version too. */
#include "factor.h"

#include "../example.h"
#include "census.h"

#include <cblas.h>
#include <clblast_c.h>
#include <lapacke.h>

/* Each kernel takes the shape, then a pointer and a leading dimension for each tile, the written one last. */
struct shape {
    int rows, columns, depth;
};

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

static weft_kernel potrf = {.name = "potrf", .cpu = potrf_cpu};
static weft_kernel trsm = {.name = "trsm", .cpu = trsm_cpu};
static weft_kernel syrk = {.name = "syrk", .cpu = syrk_cpu, .enqueue = syrk_enqueue};
static weft_kernel gemm = {.name = "gemm", .cpu = gemm_cpu, .enqueue = gemm_enqueue};

void factor_submit(double *a, size_t n, size_t tile, weft_item update_place)
{
/* The tile whose first element is in row i and column j. Those at the matrix's edge may be smaller. */
#define SIDE(i) ((int)example_min(tile, n - (i)))
#define READ(i, j) weft_in2d(a + (i) + n * (j), SIDE(i), SIDE(j), n)
#define UPDATE(i, j) weft_inout2d(a + (i) + n * (j), SIDE(i), SIDE(j), n)
#define SHAPE(i, j, k) weft_value((struct shape){SIDE(i), SIDE(j), SIDE(k)})

    for (size_t k = 0; k < n; k += tile) {
        /* Everything later waits for the panel, so it goes first. */
        weft_task(&potrf, SHAPE(k, k, k), UPDATE(k, k), weft_priority(2));
        for (size_t i = k + tile; i < n; i += tile)
            weft_task(&trsm, SHAPE(i, k, k), READ(k, k), UPDATE(i, k), weft_priority(1));

        for (size_t j = k + tile; j < n; j += tile) {
            weft_task(&syrk, SHAPE(j, j, k), READ(j, k), UPDATE(j, j), update_place);
            for (size_t i = j + tile; i < n; i += tile)
                weft_task(&gemm, SHAPE(i, j, k), READ(i, k), READ(j, k), UPDATE(i, j), update_place);
        }
    }
}
