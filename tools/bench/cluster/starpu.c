#include <err.h>
#include <sched.h>
#include <starpu_mpi.h>
#include <stdbool.h>
#include <stdlib.h>

#include "cluster/runner.h"
#include "support.h"
#include "workloads/graph.h"

#define BUFFER(i) ((void *)STARPU_VARIABLE_GET_PTR(buffers[i]))

/* With one core to a rank, an idle worker would keep MPI's thread off it for a whole time slice. */
static unsigned idle_yield(void *unused)
{
    (void)unused;
    sched_yield();
    return 1;
}

/* Under STARPU_MPI_DRIVER_CALL_FREQUENCY, MPI's thread is also the worker, which suits a single core best. It
 * sleeps while no message is expected, and tasks then stand still, so one stays expected until the end. */
enum { FAREWELL_TAG = 1 << 30 };
static starpu_data_handle_t farewells[2];

static void start(void)
{
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = 1;
    conf.ncuda = conf.nopencl = 0;
    if (starpu_mpi_init_conf(NULL, NULL, 0, MPI_COMM_WORLD, &conf) != 0) errx(1, "StarPU did not start");
    if (getenv("BENCH_YIELD")) starpu_idle_hook_register(idle_yield, NULL);
    static long words[2];
    for (int i = 0; i < 2; i++)
        starpu_variable_data_register(&farewells[i], STARPU_MAIN_RAM, (uintptr_t)&words[i], sizeof *words);
    if (getenv("STARPU_MPI_DRIVER_CALL_FREQUENCY"))
        starpu_mpi_irecv_detached(farewells[0], (rank + 1) % ranks, FAREWELL_TAG, MPI_COMM_WORLD, NULL, NULL);
}

/* In that mode, StarPU 1.3 never returns from its shutdown. */
static void stop(void)
{
    bool merged = getenv("STARPU_MPI_DRIVER_CALL_FREQUENCY");
    if (merged)
        starpu_mpi_isend_detached(farewells[1], (rank + ranks - 1) % ranks, FAREWELL_TAG, MPI_COMM_WORLD,
                                  NULL, NULL);
    for (int i = 0; i < 2; i++) starpu_data_unregister(farewells[i]);
    if (!merged) starpu_mpi_shutdown();
}

static void hit_cpu(void *buffers[], void *unused)
{
    (void)unused;
    ++*(long *)BUFFER(0);
}

static void ping_pong(long *ball, size_t count, int rounds)
{
    static struct starpu_codelet hit = {
        .name = "hit", .cpu_funcs = {hit_cpu}, .nbuffers = 1, .modes = {STARPU_RW}};
    starpu_data_handle_t handle;
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)ball, count * sizeof *ball);
    timer_start();
    for (int i = 0; i < 2 * rounds; i++) {
        if (i % 2 == rank) {
            starpu_task_insert(&hit, STARPU_RW, handle, 0);
            starpu_mpi_isend_detached(handle, 1 - rank, 0, MPI_COMM_WORLD, NULL, NULL);
        } else {
            starpu_mpi_irecv_detached(handle, 1 - rank, 0, MPI_COMM_WORLD, NULL, NULL);
        }
    }
    starpu_data_unregister(handle);
    timer_stop();
}

static long order;

#define TILE_CODELET(kind, inputs)                                                                      \
    static void kind##_cpu(void *buffers[], void *unused)                                               \
    {                                                                                                   \
        (void)unused;                                                                                   \
        kind##_body(order, BUFFER(0), (inputs) > 0 ? BUFFER(1) : NULL, (inputs) > 1 ? BUFFER(2) : NULL, \
                    NULL);                                                                              \
    }                                                                                                   \
    static struct starpu_codelet kind = {.name = #kind,                                                 \
                                         .cpu_funcs = {kind##_cpu},                                     \
                                         .nbuffers = 1 + (inputs),                                      \
                                         .modes = {STARPU_RW, STARPU_R, STARPU_R},                      \
                                         .flags = STARPU_CODELET_NOPLANS};
TILE_CODELET(potrf, 0)
TILE_CODELET(trsm, 1)
TILE_CODELET(syrk, 1)
TILE_CODELET(gemm, 2)

/* As in StarPU's own example: the panel goes first, and calls that cannot concern this rank are left out. */
static void factor(starpu_data_handle_t *handles, int tiles)
{
#define TILE(i, j) handles[tile_block(i, j)]
#define INSERT(kind, priority, ...) \
    starpu_mpi_task_insert(MPI_COMM_WORLD, &(kind), STARPU_PRIORITY, priority, __VA_ARGS__, 0)
    for (int k = 0; k < tiles; k++) {
        if (tile_owner(k) == rank) INSERT(potrf, 2, STARPU_RW, TILE(k, k));
        for (int i = k + 1; i < tiles && tile_owner(k) == rank; i++)
            INSERT(trsm, 2, STARPU_RW, TILE(i, k), STARPU_R, TILE(k, k));
        for (int j = k + 1; j < tiles; j++) {
            if (tile_owner(j) != rank && (tile_owner(k) != rank || j >= k + ranks)) continue;
            INSERT(syrk, j == k + 1, STARPU_RW, TILE(j, j), STARPU_R, TILE(j, k));
            for (int i = j + 1; i < tiles; i++)
                INSERT(gemm, j == k + 1, STARPU_RW, TILE(i, j), STARPU_R, TILE(i, k), STARPU_R, TILE(j, k));
        }
        for (int i = k; i < tiles; i++) starpu_mpi_cache_flush(MPI_COMM_WORLD, TILE(i, k));
    }
}

static void cholesky(const struct matrix *matrix)
{
    int count = tile_block(matrix->tiles, 0);
    starpu_data_handle_t *handles = memory_get(count, sizeof(starpu_data_handle_t));
    order = matrix->order;
    for (int i = 0; i < matrix->tiles; i++) {
        for (int j = 0; j <= i; j++) {
            int own = tile_owner(j) == rank;
            starpu_variable_data_register(&TILE(i, j), own ? STARPU_MAIN_RAM : -1,
                                          own ? (uintptr_t)tile_at(matrix, i, j) : 0,
                                          order * order * sizeof(double));
            starpu_mpi_data_register(TILE(i, j), tile_block(i, j), tile_owner(j));
        }
    }
    timer_start();
    factor(handles, matrix->tiles);
    starpu_task_wait_for_all();
    timer_stop();
    for (int i = 0; i < count; i++) starpu_data_unregister(handles[i]);
    free(handles);
}

const struct runner runner = {.start = start, .stop = stop, .ping_pong = ping_pong, .cholesky = cholesky};
