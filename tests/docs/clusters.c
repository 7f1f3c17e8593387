#include "expect.h"

#include <weft/arrays.h>

enum { SIDE = 8 };

/* Each element becomes its left neighbour plus one. */
static void shift(size_t nx, size_t ny, size_t from_ld, const double *from, size_t to_ld, double *to)
{
    for (size_t j = 0; j < ny; j++)
        for (size_t i = 0; i < nx; i++) to[j * to_ld + i] = from[(j + 1) * from_ld + i] + 1;
}

static void relax_cpu(void *const *arg)
{
    const weft_piece *piece = arg[0];
    shift(piece->size[0], piece->size[1], weft_arg(arg, 2, size_t), arg[1], weft_arg(arg, 4, size_t), arg[3]);
    weft_arg(arg, 5, double) = 1;
}

static double last_of(weft_array *array)
{
    double all[SIDE * SIDE];
    weft_array_gather(array, weft_out(all, sizeof all / sizeof *all), WEFT_EVERY_RANK);
    expect(weft_wait() == 0);
    return all[SIDE * SIDE - 1];
}

#pragma weft task in(((const double(*)[from_ld])from)[0 : ny + 2][0 : nx + 2]) \
                                                          out(((double(*)[to_ld])to)[0 : ny][0 : nx])
static void relax(size_t nx, size_t ny, size_t from_ld, const double *from, size_t to_ld, double *to)
{
    shift(nx, ny, from_ld, from, to_ld, to);
}

static void annotated_step(weft_array *u, weft_array *v)
{
    for (size_t i = 0; i < weft_array_pieces(u); i++) {
#include "clusters/annotated.inc"
    }
}

static long steps_taken;

static void submit_step(weft_array *u)
{
    (void)u;
    steps_taken++;
}

static int run_to(long steps, weft_array *u)
{
#include "clusters/checkpoint.inc"
    return weft_wait();
}

int main(void)
{
    static weft_kernel relax = {.name = "relax", .cpu = relax_cpu};
    size_t nx = SIDE, ny = SIDE;
#include "clusters/arrays.inc"
    expect(last_of(v) == 1 && change == 1);
    annotated_step(v, u);
    expect(last_of(u) == 2);
    expect(run_to(150, u) == 0 && run_to(150, v) == 0 && steps_taken == 200 && last_of(v) == 2);
}
