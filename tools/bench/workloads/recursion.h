/* The recursive workloads: every call is a task, down to the leaves, and every parent waits.
 * An adapter defines `call_group`, includes this file, and defines the three hooks. */
#ifndef BENCH_RECURSION_H
#define BENCH_RECURSION_H

#include "adapters/adapter.h"
#include "workloads/tree.h"

/* These two enclose a call's children. */
static inline void calls_begin(enum recursion recursion);
static inline void calls_join(call_group *children, enum recursion recursion);
/* Starts a task that calls call_bodies[recursion](n, result). */
static inline void call_spawn(call_group *children, enum recursion recursion, long n, long *result);

static inline __attribute__((always_inline)) void fib_call(enum recursion recursion, long n, long *result)
{
    if (n < 2) {
        *result = n;
        return;
    }
    long a, b;
    call_group children;
    calls_begin(recursion);
    call_spawn(&children, recursion, n - 1, &a);
    call_spawn(&children, recursion, n - 2, &b);
    calls_join(&children, recursion);
    *result = a + b;
}

static void fib_body(long n, long *result)
{
    fib_call(FIB, n, result);
}

static void scoped_fib_body(long n, long *result)
{
    fib_call(SCOPED_FIB, n, result);
}

/* The result is the number of nodes from this one down. */
static void tree_body(long node, long *result)
{
    long below[TREE_MOST_CHILDREN], counts[TREE_MOST_CHILDREN];
    int count = tree_visit(node, below);
    *result = 1;
    if (count == 0) return;
    call_group children;
    calls_begin(TREE);
    for (int i = 0; i < count; i++) call_spawn(&children, TREE, below[i], &counts[i]);
    calls_join(&children, TREE);
    for (int i = 0; i < count; i++) *result += counts[i];
}

static void (*const call_bodies[])(long n, long *result) = {fib_body, scoped_fib_body, tree_body};

static long recursion_root(enum recursion recursion, long n)
{
    long result;
    call_group children;
    calls_begin(recursion);
    call_spawn(&children, recursion, n, &result);
    calls_join(&children, recursion);
    return result;
}

#endif
