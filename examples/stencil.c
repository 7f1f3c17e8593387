/* Heat spreading over a square plate. A task reads its tile and a halo of one cell, which overlaps the
 * tiles around it. That overlap is all the ordering there is: no barrier separates the steps, and the
 * program copies no halo. Two steps, there and back, are recorded and then repeated. */
#include "example.h"

#include <math.h>
#include <stdlib.h>
#include <weft.h>

/* `from` starts at the halo's corner, one row and one column before the cell that `to` starts at. */
static void cells_relax(size_t width, size_t height, const float *from, size_t from_ld, float *to,
                        size_t to_ld)
{
    for (size_t y = 0; y < height; y++) {
        const float *above = from + y * from_ld, *row = above + from_ld, *below = row + from_ld;
        for (size_t x = 0; x < width; x++)
            to[y * to_ld + x] = 0.2F * (above[x + 1] + row[x] + row[x + 1] + row[x + 2] + below[x + 1]);
    }
}

/* A 2-D access takes two places: the pointer, then the distance between rows. */
static void relax_cpu(void *const *arg)
{
    cells_relax(weft_arg(arg, 0, size_t), weft_arg(arg, 1, size_t), arg[2], weft_arg(arg, 3, size_t), arg[4],
                weft_arg(arg, 5, size_t));
}

/* A device may pack a tile, so a kernel must use the distance that it is given. */
static weft_kernel relax = {
    .name = "relax",
    .cpu = relax_cpu,
    .opencl = "kernel void relax(ulong width, ulong height, global const float *from, ulong from_ld,\n"
              "                  global float *to, ulong to_ld)\n"
              "{\n"
              "    size_t x = get_global_id(0), y = get_global_id(1);\n"
              "    if (x >= width || y >= height) return;\n"
              "    global const float *above = from + y * from_ld + x;\n"
              "    global const float *row = above + from_ld, *below = row + from_ld;\n"
              "    to[y * to_ld + x] = 0.2f * (above[1] + row[0] + row[1] + row[2] + below[1]);\n"
              "}\n",
};

static void step_submit(size_t n, size_t tile, const float *from, float *to, int on)
{
    size_t ld = n + 2;
    for (size_t y = 0; y < n; y += tile) {
        for (size_t x = 0; x < n; x += tile) {
            size_t width = example_min(tile, n - x), height = example_min(tile, n - y);
            weft_task(&relax, weft_value(width), weft_value(height),
                      weft_in2d(from + y * ld + x, width + 2, height + 2, ld),
                      weft_out2d(to + (y + 1) * ld + x + 1, width, height, ld), weft_grid(width, height),
                      weft_on(on));
        }
    }
}

/* Includes a border of one cell, which keeps its first temperature. */
static float *plate_create(size_t cells)
{
    float *plate = example_allocate(cells, sizeof *plate);
    for (size_t i = 0; i < cells; i++) plate[i] = (float)example_noise(i);
    return plate;
}

int main(int argc, char **argv)
{
    size_t n = 2000, tile = 256, steps = 50;
    int on;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"tile", &tile}, {"steps", &steps}, {0}}, &on);
    size_t ld = n + 2, cells = ld * ld;

    float *plate[2] = {plate_create(cells), plate_create(cells)};
    weft_graph_begin();
    step_submit(n, tile, plate[0], plate[1], on);
    step_submit(n, tile, plate[1], plate[0], on);
    weft_graph *two_steps = weft_graph_end();
    example_require(two_steps ? 0 : WEFT_EINVAL);
    weft_graph_run(two_steps, steps / 2);
    weft_graph_free(two_steps);
    if (steps % 2) step_submit(n, tile, plate[0], plate[1], on);
    example_require(weft_wait());

    float *expected[2] = {plate_create(cells), plate_create(cells)};
    for (size_t step = 0; step < steps; step++)
        cells_relax(n, n, expected[step % 2], ld, expected[1 - step % 2] + ld + 1, ld);

    size_t wrong = 0;
    for (size_t i = 0; i < cells; i++)
        wrong += !(fabsf(plate[steps % 2][i] - expected[steps % 2][i]) <= 1e-5F);
    for (int i = 0; i < 2; i++) {
        free(plate[i]);
        free(expected[i]);
    }
    return example_report(wrong, cells);
}
