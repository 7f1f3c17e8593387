/* A graph of kernels that sleep, as a list of tasks in submission order. */
#ifndef BENCH_MIXED_PLAN_H
#define BENCH_MIXED_PLAN_H

#include <stdbool.h>
#include <stddef.h>

/* X(name, ms on a CPU, acceleration, device's fixed ms). The times are for whole tiles. The fixed part
 * makes a small block slower on a device than on a CPU. */
#define SLEEPERS(X)             \
    X(potrf, 8, 2, 0)           \
    X(trsm, 24, 11, 0)          \
    X(syrk, 24, 26, 0)          \
    X(gemm, 48, 29, 0)          \
    X(getrf, 16, 2.5, 0)        \
    X(geqrt, 24, 2, 0)          \
    X(unmqr, 28, 17, 0)         \
    X(tsqrt, 32, 2.5, 0)        \
    X(tsmqr, 52, 24, 0)         \
    X(relax, 12, 10, 0)         \
    X(sparse_potrf, 16, 2, 0.5) \
    X(sparse_trsm, 48, 11, 0.5) \
    X(sparse_syrk, 48, 26, 0.5) \
    X(sparse_gemm, 96, 29, 0.5)

#define SLEEPER_NUMBER(name, ...) SLEEPER_##name,
enum sleeper { SLEEPERS(SLEEPER_NUMBER) SLEEPER_COUNT };

extern const struct sleeper_facts {
    const char *name;
    double cpu_ms, acceleration, fixed_ms;
} sleeper_facts[SLEEPER_COUNT];

/* Areas are counted so that a whole tile has TILE_AREA. */
enum { TILE_SIDE = 32, TILE_AREA = TILE_SIDE * TILE_SIDE, MOST_USES = 6 };

enum processor_class { ON_CPU, ON_DEVICE, CLASS_COUNT };

struct use {
    int block;
    enum { READS = 1, WRITES = 2, UPDATES = READS | WRITES } mode;
};

struct step {
    enum sleeper sleeper;
    int use_count;
    struct use uses[MOST_USES]; /* of different blocks */
    double seconds[CLASS_COUNT];
};

struct plan {
    struct step *steps;
    size_t *areas; /* of the blocks */
    int step_count, block_count;
    bool irregular; /* a kernel's time depends on its blocks */
};

/* Returns the number of the first new block. */
int plan_add_blocks(struct plan *plan, int count, size_t area);

/* PLAN_ADD(plan, gemm, {a, READS}, {b, READS}, {c, UPDATES}) */
#define PLAN_ADD(plan, name, ...) plan_add(plan, SLEEPER_##name, (struct use[MOST_USES]){__VA_ARGS__})
void plan_add(struct plan *plan, enum sleeper sleeper, const struct use uses[MOST_USES]);

void plan_free(struct plan *plan);

/* Walks the steps in order. `finish` is told when the last predecessor of a step ends, and answers when the
 * step does. Returns the latest answer. */
double plan_walk(const struct plan *plan, double (*finish)(const struct plan *plan, int step, double ready));

#endif
