/* A device program as a list of kernel calls on blocks of one array, and what a runner does with it. */
#ifndef BENCH_DEVICE_PROGRAM_H
#define BENCH_DEVICE_PROGRAM_H

#include <CL/cl.h>
#include <stdbool.h>

enum kernel { BUMP, REFINE, UPDATE, SOLVE, FACTOR, RELAX, KERNEL_COUNT };
enum { MOST_OPERANDS = 4 };

extern const struct kernel_facts {
    const char *name;
    int inputs;
    bool overwrites; /* it does not read its output */
} kernel_facts[KERNEL_COUNT];

struct block {
    size_t first, count; /* in floats */
};

struct call {
    enum kernel kernel;
    int number;
    size_t blocks[MOST_OPERANDS]; /* the inputs, then the output */
    size_t grid[2];
};

struct program {
    struct block *blocks;
    struct call *calls;
    size_t block_count, call_count, floats;
    size_t period; /* if not 0, the calls repeat after this many, and Weft records them */
    float *data;
    size_t diagonal_order; /* for Cholesky: the order of its tiles */
};

/* The cases are: chain LAUNCHES, recorded-chain LAUNCHES TIMES, stream BLOCKS KIB ROUNDS, matmul TILES ORDER,
 * cholesky TILES ORDER and stencil BANDS ROWS WIDTH STEPS. The caller supplies `data`. */
struct program program_create(char *const *words, int count);
void program_fill(const struct program *program);
void program_free(struct program *program);

/* Each runner defines these. Only runner_run is timed: from data on the host to results on the host. */
void runner_start(struct program *program); /* sets `data` */
void runner_attach(const struct program *program);
void runner_run(const struct program *program);
void runner_detach(const struct program *program);
void runner_stop(struct program *program);

/* For the runners that call OpenCL themselves. */
cl_device_id
device_pick(void); /* as Weft does: the first GPU or accelerator, or else the first of any kind */
cl_program program_build(cl_context context, cl_device_id device, const char *path);
void kernels_build(cl_context context, cl_device_id device, cl_kernel kernels[KERNEL_COUNT]);
void opencl_require(cl_int code, const char *call);
#define OPENCL(function, ...) opencl_require(function(__VA_ARGS__), #function)

#endif
