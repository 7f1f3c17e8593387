/* Runs a program's tests on all ranks of MPI_COMM_WORLD: each with one worker, and then with two. */
#ifndef CLUSTER_HARNESS_H
#define CLUSTER_HARNESS_H

#include <require.h>
#include <weft/mpi.h>

#define WORLD MPI_COMM_WORLD

typedef struct test {
    const char *name;
    void (*run)(void);
    bool only_by_name;
} test;

/* Each program defines this, and ends it with zeros. An argument names the one test to run. */
extern const test tests[];
// clang-format off
#define TEST(name) {#name, name, false}
// clang-format on

extern int rank, ranks;

void submit_fill(long *x, size_t count, long first);
/* Lets the waiting ranks have the cores. */
void ranks_meet(void);

#endif
