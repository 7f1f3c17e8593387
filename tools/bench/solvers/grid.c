#include "grid.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "support.h"

static const struct {
    const char *name;
    int dimensions, fields, rows; /* the last is how many rows of numbers hold a row of cells */
} solvers[SOLVER_COUNT] = {
    [CG] = {"cg", 3, CG_FIELDS, 1},       [LATTICE] = {"lattice", 2, 2, DIRECTIONS},
    [FDTD] = {"fdtd", 3, FDTD_FIELDS, 1}, [FDTD_SKELETONS] = {"skeletons", 3, FDTD_FIELDS, 1},
    [JACOBI] = {"jacobi", 2, 2, 1},
};

static enum solver solver_find(const char *name)
{
    for (int i = 0; i < SOLVER_COUNT; i++)
        if (strcmp(name, solvers[i].name) == 0) return i;
    errx(2, "there is no solver \"%s\"; there are cg, lattice, fdtd, skeletons and jacobi", name);
}

static int side_parse(char **sides)
{
    const char *side = strsep(sides, "x");
    return (int)integer_parse(side ? side : "", "each side of a grid", 1, 100000);
}

/* Each thread gets a few tasks of a sweep, and more if those would not fit in its cache. */
static int blocks_choose(const struct grid *grid, int threads)
{
    enum { TASKS_A_THREAD = 4, MOST_NUMBERS = 1 << 16 };
    double for_cache = ceil(grid->slabs / ceil(MOST_NUMBERS / (double)grid->slab));
    return (int)fmin(fmax(TASKS_A_THREAD * threads, for_cache), grid->slabs);
}

/* Enough for a solve to take tens of milliseconds. */
static int steps_choose(const struct grid *grid)
{
    enum { UPDATES = 200000000, FEWEST_PAIRS = 20, MOST_PAIRS = 500 };
    double numbers = (double)grid->slab * grid->slabs * solvers[grid->solver].fields;
    return 2 * (int)fmin(fmax(UPDATES / numbers / 2, FEWEST_PAIRS), MOST_PAIRS);
}

static size_t field_length(const struct grid *grid)
{
    return grid->slab * (grid->slabs + 2);
}

struct grid grid_create(const char *problem, int threads)
{
    char *copy = text_format("%s", problem), *rest = copy;
    struct grid grid = {.solver = solver_find(strsep(&rest, ":"))};
    int dimensions = solvers[grid.solver].dimensions, fields = solvers[grid.solver].fields;
    char *sides = strsep(&rest, ":");
    grid.nx = side_parse(&sides);
    grid.ny = dimensions == 3 ? side_parse(&sides) : 1;
    grid.slabs = side_parse(&sides);
    if (sides) errx(2, "\"%s\" has more than %d sides", problem, dimensions);
    grid.ld = (size_t)grid.nx + 2;
    grid.slab = grid.ld * (dimensions == 3 ? grid.ny + 2 : solvers[grid.solver].rows);
    grid.blocks = rest ? (int)integer_parse(rest, "the number of blocks", 1, grid.slabs)
                       : blocks_choose(&grid, threads);
    grid.steps = steps_choose(&grid);
    free(copy);

    /* Each field starts at another place in its page, so that they do not compete for the cache's sets. */
    enum { PAGE = 512, STAGGER = 72 };
    size_t apart = (field_length(&grid) + PAGE - 1) / PAGE * PAGE + STAGGER;
    double *numbers = memory_get(apart * fields, sizeof *numbers);
    for (int i = 0; i < fields; i++) grid.field[i] = numbers + i * apart;
    return grid;
}

void grid_free(struct grid *grid)
{
    free(grid->field[0]);
}

/* Whole numbers from 0 to 15. */
static double noise(size_t place)
{
    return (double)(word_scramble(place) >> 60);
}

static void box_fill(const struct grid *grid, double *field)
{
    for (int z = 1; z <= grid->slabs; z++)
        for (int y = 1; y <= grid->ny; y++)
            for (size_t row = z * grid->slab + y * grid->ld, i = row + 1; i <= row + grid->nx; i++)
                field[i] = noise(field - grid->field[0] + i);
}

/* The solution is made of whole numbers. */
static void cg_fill(const struct grid *grid)
{
    size_t bytes = field_length(grid) * sizeof(double);
    box_fill(grid, grid->field[P]);
    cg_multiply(grid, 1, grid->slabs, grid->field[P], grid->field[R]);
    memcpy(grid->field[P], grid->field[R], bytes);
    memset(grid->field[X], 0, bytes);
}

/* A shear flow with a ripple, between borders that keep their state. */
static void lattice_fill(const struct grid *grid)
{
    for (int y = 0; y < grid->slabs + 2; y++) {
        for (size_t x = 0; x < grid->ld; x++) {
            size_t cell = y * grid->slab + x;
            for (int d = 0; d < DIRECTIONS; d++)
                grid->field[0][cell + d * grid->ld] = grid->field[1][cell + d * grid->ld] =
                    lattice_equilibrium(d, 1, 0.1 * y / (grid->slabs + 1), 1e-3 * noise(cell));
        }
    }
}

void grid_fill(const struct grid *grid)
{
    if (grid->solver == CG) {
        cg_fill(grid);
    } else if (grid->solver == LATTICE) {
        lattice_fill(grid);
    } else if (grid->solver == JACOBI) {
        for (size_t i = 0; i < field_length(grid); i++) grid->field[0][i] = grid->field[1][i] = noise(i);
    } else {
        for (int i = 0; i < FDTD_FIELDS; i++) box_fill(grid, grid->field[i]);
    }
}

/* The order of a sum differs between runtimes. So conjugate gradients must agree to five decimals, and the
 * other solvers to the bit. */
uint64_t grid_checksum(const struct grid *grid)
{
    uint64_t sum = 0;
    if (grid->solver == CG) {
        for (size_t i = 0; i < field_length(grid); i++)
            sum = word_scramble(sum) + (uint64_t)llround(1e5 * grid->field[X][i]);
        return sum;
    }
    for (int i = 0; i < solvers[grid->solver].fields; i++)
        sum = word_scramble(sum) + bytes_checksum(grid->field[i], field_length(grid) * sizeof(double));
    return sum;
}
