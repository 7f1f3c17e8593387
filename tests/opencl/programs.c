#include "programs.h"

#include "kernels/programs.h"

#include <string.h>
#include <time.h>

_Alignas(4096) unsigned cells[CELLS];
long cpu_delay_ns;

static unsigned twin[CELLS];
static size_t cells_in_use;

#define SIZE(i) weft_arg(arg, i, size_t)
#define PORTABLE(function, ...)                                                         \
    static void function##_cpu(void *const *arg)                                        \
    {                                                                                   \
        if (cpu_delay_ns) nanosleep(&(struct timespec){.tv_nsec = cpu_delay_ns}, NULL); \
        function(__VA_ARGS__);                                                          \
    }                                                                                   \
    static weft_kernel function##_kernel = {                                            \
        .name = #function, .cpu = function##_cpu, .file = KERNELS "/programs.h"}

PORTABLE(stir, SIZE(0), arg[1], arg[2]);
PORTABLE(tally, SIZE(0), arg[1], arg[2]);
PORTABLE(update, SIZE(0), arg[1], SIZE(2), arg[3], SIZE(4), arg[5], SIZE(6));
PORTABLE(relax_line, SIZE(0), arg[1], arg[2]);
PORTABLE(relax_box, SIZE(0), SIZE(1), SIZE(2), arg[3], SIZE(4), SIZE(5), arg[6], SIZE(7), SIZE(8));

void cells_fill(void)
{
    for (size_t i = 0; i < cells_in_use; i++) cells[i] = twin[i] = (unsigned)i * 2654435761U;
}

void programs_start(size_t count, weft_config config)
{
    cells_in_use = count;
    cells_fill();
    if (!config.devices) config.devices = "all";
    assert_ok(weft_init(&config));
}

void programs_stop(void)
{
    assert_ok(weft_shutdown());
    ck_assert_uint_eq(gpu_layer_count().live_objects, 0);
}

bool cells_are_right(void)
{
    return memcmp(cells, twin, cells_in_use * CELL) == 0;
}

void programs_finish(void)
{
    assert_ok(weft_wait());
    ck_assert(cells_are_right());
}

void stir_submit(size_t from, size_t to, size_t count, weft_item where)
{
    stir(count, twin + from, twin + to);
    weft_task(&stir_kernel, weft_value(count), weft_in(cells + from, count), weft_inout(cells + to, count),
              weft_grid(1), where);
}

void tally_submit(size_t from, size_t count, size_t sum, weft_item where)
{
    tally(count, twin + from, twin + sum);
    weft_task(&tally_kernel, weft_value(count), weft_in(cells + from, count),
              weft_reduce(cells + sum, 1, &weft_sum_u32), weft_grid(1), where);
}

void update_submit(size_t order, size_t ld, size_t a, size_t b, size_t c, weft_item where)
{
    update(order, twin + a, ld, twin + b, ld, twin + c, ld);
    weft_task(&update_kernel, weft_value(order), weft_in2d(cells + a, order, order, ld),
              weft_in2d(cells + b, order, order, ld), weft_inout2d(cells + c, order, order, ld), weft_grid(1),
              where);
}

void line_submit(size_t from, size_t to, size_t count, weft_item where)
{
    relax_line(count, twin + from - 1, twin + to);
    weft_task(&relax_line_kernel, weft_value(count), weft_in(cells + from - 1, count + 2),
              weft_out(cells + to, count), weft_grid(1), where);
}

void box_submit(size_t from, size_t to, const size_t size[3], size_t ld, size_t plane, weft_item where)
{
    size_t nx = size[0], ny = size[1], nz = size[2], corner = from - plane - ld - 1;
    relax_box(nx, ny, nz, twin + corner, ld, plane, twin + to, ld, plane);
    weft_task(&relax_box_kernel, weft_value(nx), weft_value(ny), weft_value(nz),
              weft_in3d(cells + corner, nx + 2, ny + 2, nz + 2, ld, plane),
              weft_out3d(cells + to, nx, ny, nz, ld, plane), weft_grid(1), where);
}

size_t occurrences(const char *text, const char *fragment)
{
    size_t count = 0;
    for (; (text = strstr(text, fragment)); text++) count++;
    return count;
}
