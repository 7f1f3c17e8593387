/* The solvers on Weft. The ways "submitted" and "recorded" make the same calls, and differ only in `loop`. */
#include <err.h>
#include <stdbool.h>
#include <string.h>
#include <weft/skeletons.h>

#include "kernels.h"
#include "runner.h"

static bool is_recorded;

static void require(int status)
{
    if (status != 0) errx(1, "%s", weft_error());
}

struct loop {
    void (*body)(const struct grid *grid);
    const struct grid *grid;
    weft_graph *graph;
};

static struct loop loop_begin(void (*body)(const struct grid *), const struct grid *grid)
{
    struct loop loop = {body, grid, NULL};
    if (!is_recorded) return loop;
    require(weft_graph_begin());
    body(grid);
    loop.graph = weft_graph_end();
    require(!loop.graph);
    return loop;
}

static void loop_run(const struct loop *loop, int times)
{
    if (is_recorded) require(weft_graph_run(loop->graph, times));
    for (int i = 0; i < times && !is_recorded; i++) loop->body(loop->grid);
}

static void loop_end(const struct loop *loop)
{
    weft_graph_free(loop->graph);
    require(weft_wait());
}

static int steps_take(void (*body)(const struct grid *), int steps_in_body, const struct grid *grid)
{
    struct loop loop = loop_begin(body, grid);
    loop_run(&loop, grid->steps / steps_in_body);
    loop_end(&loop);
    return grid->steps;
}

/* ---- Blocks of slabs, for plain tasks. The kernels find their fields through the grid. ---- */

struct block {
    const struct grid *grid;
    int number, first, count;
};

/* As even as a static schedule's chunks. */
static struct block block_at(const struct grid *grid, long number)
{
    long first = number * grid->slabs / grid->blocks, end = (number + 1) * grid->slabs / grid->blocks;
    return (struct block){grid, (int)number, 1 + (int)first, (int)(end - first)};
}

#define BLOCK_EACH(b, grid)                                                \
    for (struct block(b) = block_at(grid, 0); (b).number < (grid)->blocks; \
         (b) = block_at(grid, (b).number + 1))

static double *block_start(struct block b, int field)
{
    return b.grid->field[field] + b.first * b.grid->slab;
}

/* With that many slabs before and after it. */
static weft_item block_in(struct block b, int field, int before, int after)
{
    return weft_in(block_start(b, field) - before * b.grid->slab, (before + b.count + after) * b.grid->slab);
}

/* The kernels leave the borders as they are, so no block is a mere output. */
static weft_item block_inout(struct block b, int field)
{
    return weft_inout(block_start(b, field), b.count * b.grid->slab);
}

/* ---- Conjugate gradients, in plain tasks ---- */

static struct {
    double pq, alpha, rr, next_rr, beta;
} scalars;

static void multiply_cpu(void *const *arg)
{
    const struct block *b = arg[0];
    *(double *)arg[1] += cg_multiply(b->grid, b->first, b->count, b->grid->field[P], b->grid->field[Q]);
}

static void advance_cpu(void *const *arg)
{
    const struct block *b = arg[0];
    double *const *field = b->grid->field;
    *(double *)arg[1] += cg_advance(b->grid, b->first, b->count, weft_arg(arg, 2, double), field[P], field[Q],
                                    field[X], field[R]);
}

static void turn_cpu(void *const *arg)
{
    const struct block *b = arg[0];
    cg_turn(b->grid, b->first, b->count, weft_arg(arg, 1, double), b->grid->field[R], b->grid->field[P]);
}

/* Each of these two uses up a sum, and clears it for the next iteration. */
static void alpha_cpu(void *const *arg)
{
    double *alpha = arg[0], *rr = arg[1], *pq = arg[2];
    *alpha = cg_quotient(*rr, *pq);
    *pq = 0;
}

static void beta_cpu(void *const *arg)
{
    double *beta = arg[0], *rr = arg[1], *next_rr = arg[2];
    *beta = cg_quotient(*next_rr, *rr);
    *rr = *next_rr;
    *next_rr = 0;
}

static void cg_iterate(const struct grid *grid)
{
    static weft_kernel multiply = {.name = "multiply", .cpu = multiply_cpu},
                       advance = {.name = "advance", .cpu = advance_cpu},
                       turn = {.name = "turn", .cpu = turn_cpu}, alpha = {.name = "alpha", .cpu = alpha_cpu},
                       beta = {.name = "beta", .cpu = beta_cpu};
    BLOCK_EACH (b, grid) {
        weft_task(&multiply, weft_value(b), weft_reduce(&scalars.pq, 1, &weft_sum_f64), block_in(b, P, 1, 1),
                  block_inout(b, Q));
    }
    weft_task(&alpha, weft_out(&scalars.alpha, 1), weft_in(&scalars.rr, 1), weft_inout(&scalars.pq, 1));
    BLOCK_EACH (b, grid) {
        weft_task(&advance, weft_value(b), weft_reduce(&scalars.next_rr, 1, &weft_sum_f64),
                  weft_in(&scalars.alpha, 1), block_in(b, P, 0, 0), block_in(b, Q, 0, 0), block_inout(b, X),
                  block_inout(b, R));
    }
    weft_task(&beta, weft_out(&scalars.beta, 1), weft_inout(&scalars.rr, 1), weft_inout(&scalars.next_rr, 1));
    BLOCK_EACH (b, grid) {
        weft_task(&turn, weft_value(b), weft_in(&scalars.beta, 1), block_in(b, R, 0, 0), block_inout(b, P));
    }
}

static int cg_solve(const struct grid *grid)
{
    scalars.rr = cg_square(grid, grid->field[R]);
    struct loop loop = loop_begin(cg_iterate, grid);
    int steps = 0;
    do {
        loop_run(&loop, ITERATIONS_PER_LOOK);
        steps += ITERATIONS_PER_LOOK;
        require(weft_wait_on(weft_in(&scalars.rr, 1)));
    } while (scalars.rr > cg_tolerance);
    loop_end(&loop);
    return steps;
}

/* ---- Lattice-Boltzmann, in annotated calls ---- */

#pragma weft task in(*grid, from[(y - 1) * slab:(h + 2) * slab]) out(to[y * slab:h * slab])
static void rows_step(const struct grid *grid, size_t slab, int y, int h, const double *from, double *to)
{
    (void)slab;
    lattice_step(grid, y, h, from, to);
}

static void lattice_step_twice(const struct grid *grid)
{
    for (int from = 0; from < 2; from++) {
        BLOCK_EACH (b, grid) {
            rows_step(grid, grid->slab, b.first, b.count, grid->field[from], grid->field[1 - from]);
        }
    }
}

static int lattice_solve(const struct grid *grid)
{
    return steps_take(lattice_step_twice, 2, grid);
}

/* ---- FDTD, in plain tasks ---- */

static void electric_cpu(void *const *arg)
{
    const struct block *b = arg[0];
    fdtd_electric(b->grid, b->first, b->count);
}

static void magnetic_cpu(void *const *arg)
{
    const struct block *b = arg[0];
    fdtd_magnetic(b->grid, b->first, b->count);
}

static void fdtd_step(const struct grid *grid)
{
    static weft_kernel electric = {.name = "electric", .cpu = electric_cpu},
                       magnetic = {.name = "magnetic", .cpu = magnetic_cpu};
    BLOCK_EACH (b, grid) {
        weft_task(&electric, weft_value(b), block_inout(b, EX), block_inout(b, EY), block_inout(b, EZ),
                  block_in(b, HX, 1, 0), block_in(b, HY, 1, 0), block_in(b, HZ, 0, 0));
    }
    BLOCK_EACH (b, grid) {
        weft_task(&magnetic, weft_value(b), block_inout(b, HX), block_inout(b, HY), block_inout(b, HZ),
                  block_in(b, EX, 0, 1), block_in(b, EY, 0, 1), block_in(b, EZ, 0, 0));
    }
}

static int fdtd_solve(const struct grid *grid)
{
    return steps_take(fdtd_step, 1, grid);
}

/* ---- FDTD, in skeletons ---- */

static weft_array_of(double) fields[FDTD_FIELDS];

static void cell_electric(double *ex, double *ey, double *ez, const double hx[3][3][3],
                          const double hy[3][3][3], const double hz[3][3][3])
{
    *ex = fdtd_component(*ex, hz[1][1][1] - hz[1][0][1], hy[1][1][1] - hy[0][1][1]);
    *ey = fdtd_component(*ey, hx[1][1][1] - hx[0][1][1], hz[1][1][1] - hz[1][1][0]);
    *ez = fdtd_component(*ez, hy[1][1][1] - hy[1][1][0], hx[1][1][1] - hx[1][0][1]);
}

static void cell_magnetic(double *hx, double *hy, double *hz, const double ex[3][3][3],
                          const double ey[3][3][3], const double ez[3][3][3])
{
    *hx = fdtd_component(*hx, ey[2][1][1] - ey[1][1][1], ez[1][2][1] - ez[1][1][1]);
    *hy = fdtd_component(*hy, ez[1][1][2] - ez[1][1][1], ex[2][1][1] - ex[1][1][1]);
    *hz = fdtd_component(*hz, ex[1][2][1] - ex[1][1][1], ey[1][1][2] - ey[1][1][1]);
}

static void skeletons_step(const struct grid *grid)
{
    (void)grid;
    weft_each(cell_electric, fields[EX], fields[EY], fields[EZ], weft_around(fields[HX]),
              weft_around(fields[HY]), weft_around(fields[HZ]));
    weft_each(cell_magnetic, fields[HX], fields[HY], fields[HZ], weft_around(fields[EX]),
              weft_around(fields[EY]), weft_around(fields[EZ]));
}

static int skeletons_solve(const struct grid *grid)
{
    return steps_take(skeletons_step, 1, grid);
}

/* One process stores an array's pieces as one box. */
static void array_copy(const struct grid *grid, int field, bool to_array)
{
    require(weft_array_wait(fields[field].array, WEFT_INOUT));
    weft_piece at = weft_array_piece(fields[field].array, 0);
    for (int z = 0; z < grid->slabs; z++) {
        for (int y = 0; y < grid->ny; y++) {
            double *plain = grid->field[field] + (z + 1) * grid->slab + (y + 1) * grid->ld + 1,
                   *held = (double *)at.data + z * at.plane + y * at.ld;
            memcpy(to_array ? held : plain, to_array ? plain : held, grid->nx * sizeof *held);
        }
    }
}

static void skeletons_attach(const struct grid *grid)
{
    weft_skeletons_on(WEFT_CPU);
    for (int i = 0; i < FDTD_FIELDS; i++) {
        fields[i] = weft_new(fields[i], .size = {grid->nx, grid->ny, grid->slabs}, .halo = {1, 1, 1});
        require(!fields[i].array);
        array_copy(grid, i, true);
    }
}

static void skeletons_detach(const struct grid *grid)
{
    for (int i = 0; i < FDTD_FIELDS; i++) {
        array_copy(grid, i, false);
        weft_free(fields[i]);
    }
}

/* ---- Jacobi, in plain tasks ---- */

static void relax_cpu(void *const *arg)
{
    const struct block *b = arg[0];
    int from = weft_arg(arg, 1, int);
    jacobi_step(b->grid, b->first, b->count, b->grid->field[from], b->grid->field[1 - from]);
}

static void jacobi_step_twice(const struct grid *grid)
{
    static weft_kernel relax = {.name = "relax", .cpu = relax_cpu};
    for (int from = 0; from < 2; from++) {
        BLOCK_EACH (b, grid) {
            weft_task(&relax, weft_value(b), weft_value(from), block_in(b, from, 1, 1),
                      block_inout(b, 1 - from));
        }
    }
}

static int jacobi_solve(const struct grid *grid)
{
    return steps_take(jacobi_step_twice, 2, grid);
}

struct method method_start(enum solver solver, const char *way, int threads)
{
    static const struct method methods[SOLVER_COUNT] = {
        [CG] = {.solve = cg_solve},
        [LATTICE] = {.solve = lattice_solve},
        [FDTD] = {.solve = fdtd_solve},
        [FDTD_SKELETONS] = {skeletons_solve, skeletons_attach, skeletons_detach},
        [JACOBI] = {.solve = jacobi_solve},
    };
    is_recorded = strcmp(way, "recorded") == 0;
    if (!is_recorded && strcmp(way, "submitted") != 0)
        errx(2, "the way must be submitted or recorded, not \"%s\"", way);
    require(weft_init(&(weft_config){.workers = threads}));
    return methods[solver];
}
