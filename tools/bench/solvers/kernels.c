#include "kernels.h"

/* `row` is the place of the first cell of each row of a 3-D grid's slabs. */
#define ROW_EACH(row, grid, first, count)                                                        \
    for (size_t slab = (first), end = slab + (count); slab < end; slab++)                        \
        for (size_t y = 0, (row) = slab * (grid)->slab + (grid)->ld + 1; y < (size_t)(grid)->ny; \
             y++, (row) += (grid)->ld)

double cg_square(const struct grid *grid, const double *r)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < (grid->slabs + 1) * grid->slab; i++) sum += r[i] * r[i];
    return sum;
}

double cg_multiply(const struct grid *grid, int first, int count, const double *p, double *q)
{
    size_t nx = grid->nx, ld = grid->ld, plane = grid->slab;
    double sum = 0;
    ROW_EACH (row, grid, first, count) {
#pragma omp simd reduction(+ : sum)
        for (size_t i = row; i < row + nx; i++) {
            double product =
                6 * p[i] - (p[i - 1] + p[i + 1]) - (p[i - ld] + p[i + ld]) - (p[i - plane] + p[i + plane]);
            q[i] = product;
            sum += p[i] * product;
        }
    }
    return sum;
}

/* This and the next go through the borders too, which stay 0. */
double cg_advance(const struct grid *grid, int first, int count, double alpha, const double *p,
                  const double *q, double *x, double *r)
{
    size_t end = (first + count) * grid->slab;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = first * grid->slab; i < end; i++) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        sum += r[i] * r[i];
    }
    return sum;
}

void cg_turn(const struct grid *grid, int first, int count, double beta, const double *r, double *p)
{
    size_t end = (first + count) * grid->slab;
#pragma omp simd
    for (size_t i = first * grid->slab; i < end; i++) p[i] = r[i] + beta * p[i];
}

static const struct {
    int x, y;
    double weight;
} directions[DIRECTIONS] = {{0, 0, 4.0 / 9},   {1, 0, 1.0 / 9},    {0, 1, 1.0 / 9},
                            {-1, 0, 1.0 / 9},  {0, -1, 1.0 / 9},   {1, 1, 1.0 / 36},
                            {-1, 1, 1.0 / 36}, {-1, -1, 1.0 / 36}, {1, -1, 1.0 / 36}};

/* sum + sign * term, with no multiplication once the sign is a constant. */
static inline double signed_add(double sum, int sign, double term)
{
    return sign > 0 ? sum + term : sign < 0 ? sum - term : sum;
}

static inline double equilibrium(int d, double density, double u, double v)
{
    double along = signed_add(signed_add(-0.0, directions[d].x, u), directions[d].y, v);
    return directions[d].weight * density * (1 - 1.5 * (u * u + v * v) + along * (3 + 4.5 * along));
}

double lattice_equilibrium(int direction, double density, double u, double v)
{
    return equilibrium(direction, density, u, v);
}

static inline void cell_step(ptrdiff_t ld, const double *from, double *to)
{
    const double relaxation = 1.6;
    double f[DIRECTIONS], density = -0.0, u = -0.0, v = -0.0;
#pragma GCC unroll 9
    for (int d = 0; d < DIRECTIONS; d++) {
        f[d] = from[(d - directions[d].y * DIRECTIONS) * ld - directions[d].x];
        density += f[d];
        u = signed_add(u, directions[d].x, f[d]);
        v = signed_add(v, directions[d].y, f[d]);
    }
    double inverse = 1 / density;
#pragma GCC unroll 9
    for (int d = 0; d < DIRECTIONS; d++)
        to[d * ld] = f[d] + relaxation * (equilibrium(d, density, u * inverse, v * inverse) - f[d]);
}

void lattice_step(const struct grid *grid, int first, int count, const double *from, double *to)
{
    size_t nx = grid->nx, ld = grid->ld;
    for (int y = first; y < first + count; y++) {
        size_t row = y * grid->slab + 1;
#pragma omp simd
        for (size_t i = row; i < row + nx; i++) cell_step((ptrdiff_t)ld, from + i, to + i);
    }
}

void fdtd_electric(const struct grid *grid, int first, int count)
{
    size_t nx = grid->nx, ld = grid->ld, plane = grid->slab;
    double *ex = grid->field[EX], *ey = grid->field[EY], *ez = grid->field[EZ];
    const double *hx = grid->field[HX], *hy = grid->field[HY], *hz = grid->field[HZ];
    ROW_EACH (row, grid, first, count) {
#pragma omp simd
        for (size_t i = row; i < row + nx; i++) {
            ex[i] = fdtd_component(ex[i], hz[i] - hz[i - ld], hy[i] - hy[i - plane]);
            ey[i] = fdtd_component(ey[i], hx[i] - hx[i - plane], hz[i] - hz[i - 1]);
            ez[i] = fdtd_component(ez[i], hy[i] - hy[i - 1], hx[i] - hx[i - ld]);
        }
    }
}

void fdtd_magnetic(const struct grid *grid, int first, int count)
{
    size_t nx = grid->nx, ld = grid->ld, plane = grid->slab;
    const double *ex = grid->field[EX], *ey = grid->field[EY], *ez = grid->field[EZ];
    double *hx = grid->field[HX], *hy = grid->field[HY], *hz = grid->field[HZ];
    ROW_EACH (row, grid, first, count) {
#pragma omp simd
        for (size_t i = row; i < row + nx; i++) {
            hx[i] = fdtd_component(hx[i], ey[i + plane] - ey[i], ez[i + ld] - ez[i]);
            hy[i] = fdtd_component(hy[i], ez[i + 1] - ez[i], ex[i + plane] - ex[i]);
            hz[i] = fdtd_component(hz[i], ex[i + ld] - ex[i], ey[i + 1] - ey[i]);
        }
    }
}

void jacobi_step(const struct grid *grid, int first, int count, const double *from, double *to)
{
    size_t nx = grid->nx, ld = grid->ld;
    for (int y = first; y < first + count; y++) {
        size_t row = y * ld + 1;
#pragma omp simd
        for (size_t i = row; i < row + nx; i++)
            to[i] = 0.25 * ((from[i - 1] + from[i + 1]) + (from[i - ld] + from[i + ld]));
    }
}
