/* The recursive workload: every call is a task, down to the leaves.
 * An adapter defines `fib_children`, includes this file, and defines the two hooks. */
#ifndef BENCH_FIB_H
#define BENCH_FIB_H

/* Starts a task that calls fib_body(n, result). */
static inline void fib_spawn(fib_children *children, int n, long *result);
static inline void fib_join(fib_children *children);

static void fib_body(int n, long *result)
{
    if (n < 2) {
        *result = n;
        return;
    }
    long a, b;
    fib_children children;
    fib_spawn(&children, n - 1, &a);
    fib_spawn(&children, n - 2, &b);
    fib_join(&children);
    *result = a + b;
}

static long fib_root(int n)
{
    long result;
    fib_children children;
    fib_spawn(&children, n, &result);
    fib_join(&children);
    return result;
}

#endif
