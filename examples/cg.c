/* Conjugate gradients for Poisson's equation on an n x n grid. One iteration is recorded, and then repeated.
 * The dot products are reductions, and the tasks that need one read it like any other data, so the program
 * never waits for them. It only looks at the residual now and then, with weft_wait_on. */
#include "example.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

enum { ITERATIONS_PER_LOOK = 10 };

/* A vector has a row of zeros before and after its n rows: the boundary. */
struct solver {
    size_t n, rows; /* a task takes `rows` rows */
    double *x, *r, *p, *q;
    /* A graph's values are fixed, so what changes between iterations is kept in memory. */
    double alpha, beta, rr, next_rr, pq;
};

/* q = A p for `count` cells in whole rows. `halo` starts one row before p. */
static void laplacian_apply(size_t count, size_t n, const double *halo, double *q)
{
    const double *p = halo + n;
    for (size_t row = 0; row < count; row += n) {
        for (size_t i = row; i < row + n; i++) {
            double left = i > row ? p[i - 1] : 0, right = i + 1 < row + n ? p[i + 1] : 0;
            q[i] = 4 * p[i] - left - right - halo[i] - p[i + n];
        }
    }
}

static double vectors_dot(size_t count, const double *a, const double *b)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* It is 0 / 0 if the solution is hit exactly between two looks. */
static double quotient(double dividend, double divisor)
{
    return divisor > 0 ? dividend / divisor : 0;
}

static void multiply_cpu(void *const *arg)
{
    size_t count = weft_arg(arg, 0, size_t), n = weft_arg(arg, 1, size_t);
    const double *halo = arg[2];
    double *q = arg[3], *pq = arg[4];
    laplacian_apply(count, n, halo, q);
    *pq += vectors_dot(count, halo + n, q); /* always +=, since the copy may hold other tasks' shares */
}

/* A reduction adds to what is there, so the task that uses a sum also clears it. */
static void find_alpha_cpu(void *const *arg)
{
    double *rr = arg[0], *pq = arg[1], *alpha = arg[2];
    *alpha = quotient(*rr, *pq);
    *pq = 0;
}

static void advance_cpu(void *const *arg)
{
    size_t count = weft_arg(arg, 0, size_t);
    double alpha = weft_arg(arg, 1, double);
    const double *p = arg[2], *q = arg[3];
    double *x = arg[4], *r = arg[5], *rr = arg[6];
    for (size_t i = 0; i < count; i++) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
    }
    *rr += vectors_dot(count, r, r);
}

static void find_beta_cpu(void *const *arg)
{
    double *rr = arg[0], *next_rr = arg[1], *beta = arg[2];
    *beta = quotient(*next_rr, *rr);
    *rr = *next_rr;
    *next_rr = 0;
}

static void turn_cpu(void *const *arg)
{
    size_t count = weft_arg(arg, 0, size_t);
    double beta = weft_arg(arg, 1, double);
    const double *r = arg[2];
    double *p = arg[3];
    for (size_t i = 0; i < count; i++) p[i] = r[i] + beta * p[i];
}

static weft_kernel multiply = {.name = "multiply", .cpu = multiply_cpu};
static weft_kernel find_alpha = {.name = "find_alpha", .cpu = find_alpha_cpu};
static weft_kernel advance = {.name = "advance", .cpu = advance_cpu};
static weft_kernel find_beta = {.name = "find_beta", .cpu = find_beta_cpu};
static weft_kernel turn = {.name = "turn", .cpu = turn_cpu};

static void iteration_submit(struct solver *s)
{
    size_t n = s->n, block = s->rows * n, end = n + n * n;
    for (size_t i = n; i < end; i += block) {
        size_t count = example_min(block, end - i);
        weft_task(&multiply, weft_value(count), weft_value(n), weft_in(s->p + i - n, count + 2 * n),
                  weft_out(s->q + i, count), weft_reduce(&s->pq, 1, &weft_sum_f64));
    }
    weft_task(&find_alpha, weft_in(&s->rr, 1), weft_inout(&s->pq, 1), weft_out(&s->alpha, 1));
    for (size_t i = n; i < end; i += block) {
        size_t count = example_min(block, end - i);
        weft_task(&advance, weft_value(count), weft_in(&s->alpha, 1), weft_in(s->p + i, count),
                  weft_in(s->q + i, count), weft_inout(s->x + i, count), weft_inout(s->r + i, count),
                  weft_reduce(&s->next_rr, 1, &weft_sum_f64));
    }
    weft_task(&find_beta, weft_inout(&s->rr, 1), weft_inout(&s->next_rr, 1), weft_out(&s->beta, 1));
    for (size_t i = n; i < end; i += block) {
        size_t count = example_min(block, end - i);
        weft_task(&turn, weft_value(count), weft_in(&s->beta, 1), weft_in(s->r + i, count),
                  weft_inout(s->p + i, count));
    }
}

/* Starts from x = 0, with the right-hand side in r. */
static void solver_run(struct solver *s, size_t length)
{
    for (size_t i = 0; i < length; i++) s->p[i] = s->r[i];
    double first = s->rr = vectors_dot(length, s->r, s->r);

    weft_graph_begin();
    iteration_submit(s);
    weft_graph *iteration = weft_graph_end();
    example_require(iteration ? 0 : WEFT_EINVAL);

    size_t k = 0;
    for (; k <= 10 * s->n && s->rr > 1e-24 * first; k += ITERATIONS_PER_LOOK) {
        weft_graph_run(iteration, ITERATIONS_PER_LOOK);
        example_require(weft_wait_on(weft_in(&s->rr, 1)));
    }
    weft_graph_free(iteration);
    example_require(weft_wait());
    printf("%zu iterations, relative residual %.1e\n", k, sqrt(s->rr / first));
}

int main(int argc, char **argv)
{
    size_t n = 512, rows = 32;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"rows", &rows}, {0}}, NULL);

    size_t length = (n + 2) * n;
    double *vectors = example_allocate(5 * length, sizeof *vectors), *solution = vectors + 4 * length;
    struct solver s = {.n = n, .rows = rows, .x = vectors};
    s.r = s.x + length;
    s.p = s.r + length;
    s.q = s.p + length;
    for (size_t i = n; i < length - n; i++) solution[i] = example_noise(i);
    laplacian_apply(n * n, n, solution, s.r + n);

    solver_run(&s, length);

    size_t wrong = 0;
    for (size_t i = 0; i < length; i++) wrong += !(fabs(s.x[i] - solution[i]) <= 1e-6);
    free(vectors);
    return example_report(wrong, n * n);
}
