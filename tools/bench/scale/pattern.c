#include "scale/pattern.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

#include "support.h"
#include "workloads/kinds.h"

/* Patterns with a cell per task start over after this many, long after Weft has forgotten the first. */
enum { MOST_CELLS = 1 << 20 };

/* The 2-D pattern, in cells. */
#define TILE ((size_t)4)
#define TILES ((size_t)64)
#define PITCH (TILE * TILES)

static void update_cpu(void *const *arg)
{
    update0_body(weft_arg(arg, 0, long), arg[1], NULL, NULL, NULL);
}

static weft_kernel update_kernel = {.name = "update", .cpu = update_cpu};

static inline void cell_update(const struct stream *stream, struct cell *out)
{
    if (stream->direct)
        update0_body(stream->steps, out, NULL, NULL, NULL);
    else
        weft_task(&update_kernel, weft_value(stream->steps), weft_inout(out, 1));
}

static void gather_cpu(void *const *arg)
{
    const struct cell *in = arg[2];
    update1_body(weft_arg(arg, 0, long), arg[1], in + weft_arg(arg, 3, size_t), NULL, NULL);
}

static weft_kernel gather_kernel = {.name = "gather", .cpu = gather_cpu};

/* Declares all of in[0..count) and reads in[pick], so that a task's length does not grow with its region. */
static inline void cell_gather(const struct stream *stream, struct cell *out, const struct cell *in,
                               size_t count, size_t pick)
{
    if (stream->direct)
        update1_body(stream->steps, out, in + pick, NULL, NULL);
    else
        weft_task(&gather_kernel, weft_value(stream->steps), weft_inout(out, 1), weft_in(in, count),
                  weft_value(pick));
}

/* The number after `at`, among first..end-1 taken in a circle. */
static inline size_t index_next(size_t at, size_t first, size_t end)
{
    return at + 1 < end ? at + 1 : first;
}

static void cycle_submit(const struct stream *stream)
{
    for (size_t i = 0, at = 0; i < stream->tasks; i++, at = index_next(at, 0, stream->cell_count))
        cell_update(stream, &stream->cells[at]);
}

static void total_body(struct cell *out, const struct cell *in, size_t count)
{
    /* Latest first, which is where a task that started too early finds stale cells. */
    while (count-- > 0) out->value += in[count].value;
}

static void total_cpu(void *const *arg)
{
    total_body(arg[0], arg[1], weft_arg(arg, 2, size_t));
}

static weft_kernel total_kernel = {.name = "total", .cpu = total_cpu};

/* Every cell is written, and then one task reads them all. */
static void fan_in_submit(const struct stream *stream)
{
    size_t width = stream->cell_count - 1;
    for (size_t i = 0, at = 0; i < stream->tasks; i++, at = index_next(at, 0, width + 1)) {
        if (at < width)
            cell_update(stream, &stream->cells[at]);
        else if (stream->direct)
            total_body(&stream->cells[at], stream->cells, width);
        else
            weft_task(&total_kernel, weft_inout(&stream->cells[at], 1), weft_in(stream->cells, width),
                      weft_value(width));
    }
}

/* One cell is written, read by all the other tasks, and written again. */
static void fan_out_submit(const struct stream *stream)
{
    cell_update(stream, stream->cells);
    for (size_t i = 2, at = 1; i < stream->tasks; i++, at = index_next(at, 1, stream->cell_count))
        cell_gather(stream, &stream->cells[at], stream->cells, 1, 0);
    cell_update(stream, stream->cells);
}

/* N tasks write a tile each, and N more read the whole array, twice or more. */
static void mixed_submit(const struct stream *stream)
{
    size_t width = stream->cell_count / 4;
    for (size_t i = 0, at = 0; i < stream->tasks; i++, at = index_next(at, 0, 2 * width)) {
        if (at < width)
            cell_update(stream, &stream->cells[at]);
        else
            cell_gather(stream, &stream->cells[at], stream->cells, width, 2 * width - 1 - at);
    }
}

static void prefixes_submit(const struct stream *stream)
{
    for (size_t i = 0, at = 1; i < stream->tasks; i++, at = index_next(at, 1, stream->cell_count))
        cell_gather(stream, &stream->cells[at], stream->cells, at, at - 1);
}

static void tile_body(long steps, struct cell *out, const struct cell *block, size_t pitch)
{
    update3_body(steps, out, block, block + TILE, block + TILE * pitch);
}

static void tile_cpu(void *const *arg)
{
    tile_body(weft_arg(arg, 0, long), arg[1], arg[3], weft_arg(arg, 4, size_t));
}

static weft_kernel tile_kernel = {.name = "tile", .cpu = tile_cpu};

/* Sweeps over a matrix. A task reads a block of 2 x 2 tiles and updates the last of them. */
static void tiles_submit(const struct stream *stream)
{
    size_t side = TILES - 1;
    for (size_t i = 0; i < stream->tasks; i++) {
        struct cell *block = stream->cells + (i / side % side * PITCH + i % side) * TILE;
        struct cell *out = block + TILE * PITCH + TILE;
        if (stream->direct)
            tile_body(stream->steps, out, block, PITCH);
        else
            weft_task(&tile_kernel, weft_value(stream->steps), weft_inout2d(out, TILE, TILE, PITCH),
                      weft_in2d(block, 2 * TILE, 2 * TILE, PITCH));
    }
}

const struct pattern *pattern_find(const char *name)
{
    static const struct pattern patterns[] = {
        {"chain", cycle_submit, .cell_count = 1, .width = 1},
        {"fan-in", fan_in_submit, .cell_count = 0},
        {"fan-out", fan_out_submit, .cell_count = 0},
        {"mixed", mixed_submit, .cell_count = 0},
        {"tiles-2d", tiles_submit, .cell_count = PITCH * PITCH},
        {"prefixes", prefixes_submit, .cell_count = 0, .width = 1},
        {"inout", cycle_submit, .cell_count = 4096},
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (strcmp(name, patterns[i].name) == 0) return &patterns[i];
    return NULL;
}

struct stream stream_new(const struct pattern *pattern, size_t tasks, long steps)
{
    struct stream stream = {.tasks = tasks, .steps = steps, .cell_count = pattern->cell_count};
    if (stream.cell_count == 0) stream.cell_count = tasks < MOST_CELLS ? tasks : MOST_CELLS;
    stream.cells = memory_get(stream.cell_count, sizeof *stream.cells);
    cells_fill(stream.cells, stream.cell_count);
    return stream;
}

void stream_check(const struct pattern *pattern, struct stream *stream)
{
    struct stream wanted = stream_new(pattern, stream->tasks, 0);
    wanted.direct = true;
    pattern->submit(&wanted);
    for (size_t i = 0; i < wanted.cell_count; i++)
        if (stream->cells[i].value != wanted.cells[i].value)
            errx(1, "wrong result in cell %zu of the pattern %s", i, pattern->name);
    free(wanted.cells);
    free(stream->cells);
}
