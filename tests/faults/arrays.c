#include "inject.h"
#include "stages.h"

#include <stddef.h>
#include <weft/skeletons.h>

enum { CELLS = 12, PIECE = 4 };

static int64_t cells[CELLS];

static void add_neighbours_cpu(void *const *arg)
{
    int64_t *sums = arg[0];
    const int64_t *padded = arg[1];
    for (int i = 0; i < PIECE; i++) sums[i] = padded[i] + padded[i + 2];
}

static void submit_sums(weft_array *from, weft_array *to)
{
    static weft_kernel add_neighbours = {.name = "add_neighbours", .cpu = add_neighbours_cpu};
    for (size_t i = 0; i < CELLS / PIECE; i++)
        weft_array_task(&add_neighbours, weft_piece_out(to, i), weft_piece_halo(from, i));
}

static int repeat_halos(weft_array *from, weft_array *to)
{
    for (int i = 0; i < CELLS; i++) cells[i] = i == 0;
    weft_array_scatter(from, weft_in(cells, CELLS), 0);
    int status = weft_graph_begin();
    if (status) return status;
    submit_sums(from, to);
    submit_sums(to, from);
    if ((status = recording_run(2))) return status;
    weft_array_gather(from, weft_out(cells, CELLS), 0);
    status = weft_wait();
    require(status || (cells[0] == 6 && cells[PIECE] == 1 && cells[CELLS - 2] == 4), "the halos were fresh");
    return status;
}

/* No two runs save the same, so an older checkpoint cannot pass for this one. */
static int save_and_restore(weft_array *from, weft_array *to)
{
    static int64_t run;
    int64_t saved_run = 0;
    run++;
    for (int i = 0; i < CELLS; i++) cells[i] = run + i;
    weft_array_scatter(from, weft_in(cells, CELLS), 0);
    submit_sums(from, to);
    weft_checkpoint_save("checkpoints", weft_whole(to), weft_value(run));
    int status = weft_wait();
    if (status) return status;

    status = weft_checkpoint_restore("checkpoints", weft_whole(from), weft_out(&saved_run, 1));
    if (status < 0) return status;
    /* One that cannot be read counts as damaged, and the one before it is taken. */
    require(status == 1 && (saved_run == run || inject_victim()), "the newest checkpoint is restored");
    weft_array_gather(from, weft_out(cells, CELLS), 0);
    status = weft_wait();
    require(status || (cells[0] == 2 * saved_run + CELLS && cells[PIECE] == 2 * (saved_run + PIECE)),
            "the array is right");
    return status;
}

/* frame, identity, elements and their two pitches, partial result */
static void add_up_cpu(void *const *arg)
{
    int64_t *sum = arg[5];
    *sum = 0;
    for (size_t i = 0; i < weft_arg(arg, 0, weft_frame_).size[0]; i++) *sum += ((const int64_t *)arg[2])[i];
}

/* What weftcc makes of weft_sum(&total, array). The array holds `cells`. */
static int add_up(weft_array *array, bool records)
{
    static const weft_operand_ operands[] = {
        {.name = "total", .form = WEFT_TOTAL_, .mode = WEFT_OUT, .size = sizeof *cells},
        {.name = "0", .form = WEFT_VALUE_, .size = sizeof *cells, .alignment = sizeof *cells},
        {.name = "array", .form = WEFT_ELEMENT_, .mode = WEFT_IN, .size = sizeof *cells}};
    static weft_pass_ pass = {.name = "weft_sum",
                              .file = __FILE__,
                              .shape = WEFT_TOTAL_,
                              .count = sizeof operands / sizeof *operands,
                              .operands = operands,
                              .kernel = {.name = "add_up", .cpu = add_up_cpu}};
    static int64_t total, zero;
    pass.op = weft_sum_i64;
    int status = records ? weft_graph_begin() : 0;
    if (status) return status;
    weft_pass_run_(&pass, (const void *[]){&total, &zero, array});
    if (records && (status = recording_run(3))) return status;
    status = weft_wait_on(weft_inout(&total, 1));
    for (int i = 0; status == 0 && i < CELLS; i++) total -= cells[i];
    require(status || total == 0, "the sum is right");
    return weft_wait();
}

int stages_run_on_arrays(void)
{
    const weft_layout layout = {
        .element = sizeof *cells, .size = {CELLS}, .piece = {PIECE}, .halo = {1}, .edge = {WEFT_PERIODIC}};
    weft_array *from = weft_array_create(&layout), *to = from ? weft_array_create(&layout) : NULL;
    int status = to ? save_and_restore(from, to) : WEFT_ENOMEM;
    if (status == 0) status = add_up(from, false);
    if (status == 0) status = repeat_halos(from, to);
    if (status == 0) status = add_up(from, true);
    require_clear(status);
    weft_array_destroy(from);
    weft_array_destroy(to);
    return status ? status : weft_wait();
}
