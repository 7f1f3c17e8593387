/* The demo: factors a covariance matrix on CPU workers (OpenBLAS) and OpenCL devices (CLBlast) together,
 * and checks the factor. factor.c has the tasks. */
#include "../example.h"
#include "census.h"
#include "covariance.h"
#include "factor.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct outcome {
    double seconds, residual;
    bool right;
};

/* The lower triangle. */
static double *covariance_create(size_t n)
{
    double *a = example_allocate(n * n, sizeof *a);
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++) a[i + n * j] = covariance(i, j);
    return a;
}

/* |A - L L'| / |A| in the Frobenius norm. */
static double residual_compute(const double *l, int n)
{
    double *a = covariance_create(n);
    double norm = LAPACKE_dlansy_work(LAPACK_COL_MAJOR, 'F', 'L', n, a, n, NULL);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, -1, l, n, 1, a, n);
    double residual = LAPACKE_dlansy_work(LAPACK_COL_MAJOR, 'F', 'L', n, a, n, NULL) / norm;
    free(a);
    return residual;
}

/* The time includes moving the tiles to the devices and back. */
static struct outcome cholesky_run(size_t n, size_t tile, weft_item update_place)
{
    double *a = covariance_create(n);
    double start = example_seconds();
    factor_submit(a, n, tile, update_place);
    example_require(weft_wait());
    struct outcome outcome = {.seconds = example_seconds() - start};
    outcome.residual = residual_compute(a, (int)n);
    outcome.right = outcome.residual <= 4 * (double)n * DBL_EPSILON;
    free(a);
    return outcome;
}

static void runtime_start(void)
{
    weft_config config = {0};
    /* Left to itself, Weft keeps a CPU-type device such as PoCL for tasks that no worker can run. */
    const char *chosen = getenv("WEFT_DEVICES");
    if (!chosen || !chosen[strspn(chosen, " \t")]) config.devices = "all";

    /* The parallelism is between tasks, so each BLAS call gets one thread. */
    openblas_set_num_threads(1);
    if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL) {
        printf(
            "This OpenBLAS is the serial build, which two threads cannot call at once: using one worker.\n");
        config.workers = 1;
    }
    example_require(weft_init(&config));
    printf("CPU workers: %d (OpenBLAS, %s kernels)\n", weft_worker_count(), openblas_get_corename());
}

/* Lists the devices, and says whether the updates can go to them. */
static bool devices_review(void)
{
    bool usable = weft_device_count() > 0;
    if (!usable) printf("No OpenCL device is in use, so the CPU does everything.\n");
    for (int i = 0; i < weft_device_count(); i++) {
        printf("OpenCL device %d: %s (CLBlast)\n", i, census_device_name(i));
        if (census_device_has_doubles(i)) continue;
        printf("It has no double precision, so the CPU does everything. WEFT_DEVICES picks other devices.\n");
        usable = false;
    }
    return usable;
}

/* CLBlast compiles a kernel when it is first needed. Three whole tiles and the ragged edge make a matrix
 * with every shape of update that the real one has. */
static bool device_rehearse(int device, size_t n, size_t tile)
{
    printf("Rehearsing on device %d, untimed, so that CLBlast compiles its kernels.\n"
           "The first time, this can take a minute.\n",
           device);
    struct outcome outcome = cholesky_run(example_min(n, 3 * tile + n % tile), tile, weft_on_device(device));
    printf("Rehearsed in %.1f s, residual %.1e: %s\n", outcome.seconds, outcome.residual,
           outcome.right ? "right" : "WRONG");
    return outcome.right;
}

static bool demo_run(size_t n, size_t tile, int on)
{
    if (!devices_review()) on = WEFT_CPU;
    for (int i = 0; on != WEFT_CPU && i < weft_device_count(); i++)
        if (!device_rehearse(i, n, tile)) return false;

    printf("\nFactoring a %zu x %zu covariance matrix in tiles of %zu.\n\n", n, n, tile);
    census_reset();
    struct outcome outcome = cholesky_run(n, tile, weft_on(on));
    census_print();
    printf("\n%.3f s, %.1f GFLOP/s\n", outcome.seconds, 1e-9 * pow((double)n, 3) / 3 / outcome.seconds);
    printf("residual |A - L L'| / |A| = %.1e: %s\n", outcome.residual, outcome.right ? "right" : "WRONG");
    return outcome.right;
}

int main(int argc, char **argv)
{
    size_t n = 4096, tile = 256;
    int on;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"tile", &tile}, {0}}, &on);
    setlinebuf(stdout);

    runtime_start();
    census_open();
    bool right = demo_run(n, tile, on);
    census_close();
    example_require(weft_shutdown());
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
