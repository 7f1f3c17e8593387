/* Kernels and steps that many of the API suites need. */
#ifndef API_FIXTURE_H
#define API_FIXTURE_H

#include <pthread.h>
#include <support.h>

/* The build defines SANITIZED as 1 or 0. */

/* The worker counts that a loop test runs with. */
static const int worker_counts[] = {1, 2, 5};
#define add_test_by_workers(tcase, test) tcase_add_loop_test(tcase, test, 0, COUNT_OF(worker_counts))

void runtime_start(int workers);

/* Does nothing, with any arguments. */
extern weft_kernel nothing;
/* Fails with the cause "no luck", whatever its arguments. */
extern weft_kernel unlucky;

void submit_set(long *x, long value);
void submit_add(long *x, long value);
void submit_copy(long *to, const long *from);
/* A task that raises the latch, and makes the access. */
void submit_raise(latch *l, weft_item access);

/* A task that keeps a background worker until the test opens it. */
typedef struct gate {
    latch entered, opened;
} gate;

/* Returns once the task runs. */
void gate_hold(gate *g, weft_item access);
/* The task's side, for a test's own kernel. */
void gate_pass(gate *g);
void gate_open(gate *g);

/* Makes a rare order of events likely. A test must pass however long it takes. */
void linger(void);

pthread_t thread_start(void *(*body)(void *), void *argument);
void thread_join(pthread_t thread);
/* Runs `body` in a forked child that then calls exit(0), and checks that it ends with `status`. */
void child_expect(void (*body)(void), int status);

#endif
