/* A plan sends each class wholly to one kind, and so loads each kind for some time. The best schedule is a
 * mix of plans: get the most done (the sum of their shares) with no kind loaded beyond 1. That linear program
 * has only a row for each kind. The revised simplex method solves it, and makes up each plan as it needs it.
 */
#include "bound.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>

#define TOLERANCE 1e-9
enum { MAX_PIVOTS = 5000 };

struct work {
    size_t classes, kinds;
    const double *times, *tasks;
    const int *processors;
};

struct basis {
    double inverse[BOUND_MAX_KINDS][BOUND_MAX_KINDS], shares[BOUND_MAX_KINDS];
    double prices[BOUND_MAX_KINDS]; /* the dual: what a unit of each kind's load is worth */
};

/* Adds up the loads of the plan that is cheapest at these prices, and returns its cost. */
static double plan_cheapest(const struct work *work, const double *prices, double *loads)
{
    double total = 0;
    for (size_t c = 0; c < work->classes; c++) {
        double count = work->tasks ? work->tasks[c] : 1, least = INFINITY, load = INFINITY;
        size_t best = 0;
        if (count == 0) continue;
        for (size_t k = 0; k < work->kinds; k++) {
            if (work->processors[k] == 0 || isinf(work->times[c * work->kinds + k])) continue;
            double here = count * work->times[c * work->kinds + k] / work->processors[k];
            double cost = here * fmax(prices[k], 0);
            if (cost > least || (cost == least && here >= load)) continue;
            least = cost;
            load = here;
            best = k;
        }
        loads[best] += load;
        total += least;
    }
    return total;
}

/* Brings in a column that gains this much for each unit. False if nothing limits it. */
static bool basis_pivot(struct basis *basis, size_t kinds, const double *column, double gain)
{
    double step[BOUND_MAX_KINDS] = {0}, largest = 0;
    for (size_t i = 0; i < kinds; i++) {
        for (size_t k = 0; k < kinds; k++) step[i] += basis->inverse[i][k] * column[k];
        largest = fmax(largest, fabs(step[i]));
    }
    size_t out = kinds;
    for (size_t i = 0; i < kinds; i++)
        if (step[i] > largest * TOLERANCE * TOLERANCE &&
            (out == kinds || basis->shares[i] * step[out] < basis->shares[out] * step[i]))
            out = i;
    if (out == kinds) return false;

    basis->shares[out] /= step[out];
    for (size_t k = 0; k < kinds; k++) {
        basis->inverse[out][k] /= step[out];
        basis->prices[k] += gain * basis->inverse[out][k];
    }
    for (size_t i = 0; i < kinds; i++) {
        if (i == out) continue;
        basis->shares[i] = fmax(basis->shares[i] - step[i] * basis->shares[out], 0);
        for (size_t k = 0; k < kinds; k++) basis->inverse[i][k] -= step[i] * basis->inverse[out][k];
    }
    return true;
}

double bound_area(size_t classes, size_t kinds, const double *times, const double *tasks,
                  const int *processors)
{
    assert(kinds <= BOUND_MAX_KINDS);
    const struct work work = {classes, kinds, times, tasks, processors};
    struct basis basis = {0};
    for (size_t k = 0; k < kinds; k++) basis.inverse[k][k] = basis.shares[k] = 1;

    /* Any prices prove a bound, so rounding and the limit on pivots can only make it lower. */
    double bound = 0;
    for (int pivot = 0; pivot < MAX_PIVOTS; pivot++) {
        double column[BOUND_MAX_KINDS] = {0}, sum = 0, gain;
        size_t lowest = 0;
        for (size_t k = 0; k < kinds; k++) {
            sum += fmax(basis.prices[k], 0);
            if (basis.prices[k] < basis.prices[lowest]) lowest = k;
        }
        if (basis.prices[lowest] < -TOLERANCE * sum) {
            column[lowest] = 1; /* that kind is better left idle for a while */
            gain = -basis.prices[lowest];
        } else {
            double cost = plan_cheapest(&work, basis.prices, column);
            if (isinf(cost)) return INFINITY;
            if (sum > 0) bound = fmax(bound, cost / sum);
            if ((gain = 1 - cost) < TOLERANCE) break;
        }
        if (!basis_pivot(&basis, kinds, column, gain)) break;
    }
    return bound;
}
