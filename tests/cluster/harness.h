/* Tests that run on several ranks at once. Check cannot run them: it forks, and after a failure it would
 * leave the other ranks waiting. Each runs with one worker, and then with two. */
#ifndef CLUSTER_HARNESS_H
#define CLUSTER_HARNESS_H

#include <stdbool.h>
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

_Noreturn void require_fail(const char *what, const char *file, int line);
bool fails_with(int status, const char *fragment);

#define require(condition) ((condition) ? (void)0 : require_fail(#condition, __FILE__, __LINE__))
#define require_ok(call) require((call) == WEFT_OK)
#define require_failure(call, fragment) require(fails_with(call, fragment))

/* Fails with the cause "no luck". */
extern weft_kernel unlucky;

void submit_fill(long *x, size_t count, long first);
/* Lets the waiting ranks have the cores. */
void ranks_meet(void);

#endif
