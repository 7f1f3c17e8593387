/* Calcium sparks on every core and device of every rank. docs/simulations.md has more. */
#include <math.h>
#include <stdlib.h>
#include <weft/arrays.h>

#include "example.h"
#include "problem.h"
#include "simulation/console.h"
#include "simulation/recorder.h"

typedef struct run {
    problem what;
    weft_array *grids[2];  /* step n reads grids[n % 2] */
    bool *borders;         /* whether each piece lies next to another rank's */
    weft_graph *two_steps; /* from an even step on; NULL with waves */
    recorder frames;
} run;

static const char *const fields[] = {"free", "store", "calmodulin", "atp", "dye", "troponin", NULL};

static double field_of(const recorder *frames, size_t voxel, int field)
{
    size_t w = frames->size[0];
    return ((const double *)frames->cells)[(voxel / w * FIELDS + field) * w + voxel % w];
}

/* Waves would cross the borders between ranks, and shift blocks from one device to another. */
static void waves_choose(problem *what)
{
    enum { USUAL_WAVES = 16 };
    if (what->waves > 1 && weft_ranks() > 1) console_fail("--waves is for a single process");
    if (!what->waves) what->waves = weft_ranks() == 1 && weft_device_count() == 0 ? USUAL_WAVES : 1;
}

/* A wave's block stays in a core's share of the cache. Without waves, blocks are flat, so that their large
 * faces are contiguous for transfers, and long enough to be worth a launch. Each worker gets several. */
static void block_choose(problem *what)
{
    enum { WAVE_VOXELS = 40000, FLAT_VOXELS = 1 << 17, FEWEST_BLOCKS = 16 };
    bool has_waves = what->waves > 1;
    double share =
        problem_voxels(what) / (has_waves ? 4 * weft_worker_count() : FEWEST_BLOCKS * weft_ranks());
    int rows = (int)ceil(fmin(share, has_waves ? WAVE_VOXELS : FLAT_VOXELS) / what->size[0]);
    what->block[0] = (int)fmin(has_waves ? ceil(sqrt(rows)) : ceil(rows / 2.0), what->size[1]);
    what->block[1] = (rows + what->block[0] - 1) / what->block[0];
}

static weft_array *grid_create(const problem *what)
{
    size_t row = (size_t)FIELDS * what->size[0];
    weft_array *grid = weft_array_create(&(weft_layout){.element = sizeof(double),
                                                        .size = {row, what->size[1], what->size[2]},
                                                        .piece = {row, what->block[0], what->block[1]},
                                                        .halo = {1, 1, 1},
                                                        .faces_only = 1});
    if (!grid) console_fail("%s", weft_error());
    return grid;
}

static block block_of(const problem *what, const weft_piece *at)
{
    return problem_block(what, (int)at->origin[1], (int)at->origin[2]);
}

/* It fills both grids, so that a block's pages lie on one NUMA node. */
static void fill_cpu(void *const *arg)
{
    const weft_piece *at = arg[1];
    size_t ld = weft_arg(arg, 3, size_t), plane = weft_arg(arg, 4, size_t);
    for (int grid = 0; grid < 2; grid++)
        problem_fill(arg[0], (int)at->size[1], (int)at->size[2], block_of(arg[0], at), (int)(plane / ld),
                     (int)ld, arg[2 + 3 * grid]);
}

static bool piece_borders_a_rank(weft_array *grid, const weft_piece *at)
{
    for (int side = 0; side < 6; side++) {
        size_t index[3] = {at->index[0], at->index[1], at->index[2]};
        index[side / 2] += side % 2 ? 1 : -1;
        int owner = weft_array_piece(grid, index[0], index[1], index[2]).owner;
        if (owner >= 0 && owner != at->owner) return true;
    }
    return false;
}

static void run_start(run *self)
{
    static weft_kernel fill = {.name = "fill", .cpu = fill_cpu};
    weft_array *grid = self->grids[0];
    self->borders = example_allocate(weft_array_pieces(grid), sizeof *self->borders);
    for (size_t i = 0; i < weft_array_pieces(grid); i++) {
        weft_piece at = weft_array_piece(grid, i);
        self->borders[i] = piece_borders_a_rank(grid, &at);
        weft_array_task(&fill, weft_value(self->what), weft_value(at), weft_piece_out(grid, i),
                        weft_piece_out(self->grids[1], i));
    }
}

static void piece_advance(run *self, size_t piece, long step)
{
    weft_array *from = self->grids[step % 2], *to = self->grids[(step + 1) % 2];
    weft_piece at[2];
    weft_with_pieces (at, weft_piece_halo(from, piece), weft_piece_out(to, piece))
        block_advance(self->what.size[0], (int)at->size[1], (int)at->size[2], block_of(&self->what, at),
                      self->what.kind == SPARKS, self->borders[piece], (int)(at->plane / at->ld), (int)at->ld,
                      at[0].data, at[1].data);
}

/* What other ranks wait for goes first, and its messages travel while the interior is computed. */
static void step_borders_first(run *self, long step)
{
    for (int borders = 1; borders >= 0; borders--)
        for (size_t i = 0; i < weft_array_pieces(self->grids[0]); i++)
            if (self->borders[i] == borders) piece_advance(self, i, step);
}

static void range_clip(int *first, int *count, int size)
{
    int past = *first + *count < size ? *first + *count : size;
    *first = *first > 0 ? *first : 0;
    *count = past - *first;
}

/* Advances h x d rows from (y, z) on, as far as they lie in the grid. One process stores that as one array.
 */
static void rows_advance(run *self, int y, int z, int h, int d, long step)
{
    const problem *what = &self->what;
    range_clip(&y, &h, what->size[1]);
    range_clip(&z, &d, what->size[2]);
    if (h <= 0 || d <= 0) return;
    weft_piece from = weft_array_piece(self->grids[step % 2], 0),
               to = weft_array_piece(self->grids[(step + 1) % 2], 0);
    size_t offset = z * from.plane + y * from.ld;
    void *corner = (double *)from.data + offset - from.plane - from.ld - 1;
    block_advance(what->size[0], h, d, problem_block(what, y, z), what->kind == SPARKS, false,
                  (int)(from.plane / from.ld), (int)from.ld, corner, (void *)((double *)to.data + offset));
}

/* Each block takes several steps in a row, and moves back by a row and a plane for each. All that it needs is
 * then submitted before it, and most of that is its own last step, which is still in the cache. */
static void steps_in_waves(run *self, long first, int count)
{
    int h = self->what.block[0], d = self->what.block[1];
    for (int z = 0; z < self->what.size[2] + count - 1; z += d)
        for (int y = 0; y < self->what.size[1] + count - 1; y += h)
            for (int t = 0; t < count; t++) rows_advance(self, y - t, z - t, h, d, first + t);
}

static weft_graph *two_steps_record(run *self)
{
    weft_graph_begin();
    step_borders_first(self, 0);
    step_borders_first(self, 1);
    weft_graph *graph = weft_graph_end();
    if (!graph) console_fail("%s", weft_error());
    return graph;
}

/* Submits some of the steps that are left, and returns how many. */
static int steps_submit(run *self, long step, long left)
{
    enum { PAIRS_IN_A_RUN = 64 };
    if (self->two_steps && step % 2 == 0 && left >= 2) {
        int pairs = left / 2 < PAIRS_IN_A_RUN ? (int)(left / 2) : PAIRS_IN_A_RUN;
        weft_graph_run(self->two_steps, pairs);
        /* That returns at once, so the progress shown would run ahead. */
        if (left / 2 > pairs) simulation_require(weft_drain());
        return 2 * pairs;
    }
    int count = left < self->what.waves ? (int)left : self->what.waves;
    if (count == 1)
        step_borders_first(self, step);
    else
        steps_in_waves(self, step, count);
    return count;
}

static void run_steps(run *self, long step, long past)
{
    while (step < past) {
        step += steps_submit(self, step, past - step);
        if (weft_rank() == 0) console_progress(step, (double)step * STEP, (double)self->what.steps * STEP);
    }
}

/* Waits for all tasks. */
static void run_report(run *self, long step, const char *when)
{
    weft_array *grid = self->grids[step % 2];
    double totals[FIELDS] = {0};
    for (size_t i = 0; i < weft_array_pieces(grid); i++) {
        weft_piece at[1];
        weft_with_pieces (at, weft_piece_in(grid, i))
            block_total(self->what.size[0], (int)at->size[1], (int)at->size[2], (int)(at->plane / at->ld),
                        (int)at->ld, at->data, totals);
    }
    weft_allreduce(weft_inout(totals, FIELDS), &weft_sum_f64);
    simulation_require(weft_wait());
    if (weft_rank() == 0) problem_report(&self->what, when, totals);
}

int main(int argc, char **argv)
{
    run self = {.what = problem_parse(argc, argv)};
    const problem *what = &self.what;
    waves_choose(&self.what);
    if (!what->block[0]) block_choose(&self.what);
    for (int i = 0; i < 2; i++) self.grids[i] = grid_create(what);
    self.frames = (recorder){.folder = what->output,
                             .name = "calcium",
                             .fields = fields,
                             .field_of = field_of,
                             .size = {what->size[0], what->size[1], what->size[2]},
                             .spacing = SPACING,
                             .slice = what->size[2] > SITE_FIRST ? SITE_FIRST : 0};
    if (what->output) recorder_open(&self.frames, self.grids[0]);
    run_start(&self);
    run_report(&self, 0, "start");

    double began = example_seconds();
    if (what->waves == 1) self.two_steps = two_steps_record(&self);
    for (long frame = 0, step = 0; frame <= what->frames; frame++) {
        long past = what->steps * frame / what->frames;
        run_steps(&self, step, past);
        step = past;
        if (what->output) recorder_take(&self.frames, self.grids[step % 2], frame, (double)step * STEP);
    }
    simulation_require(weft_drain());
    if (weft_rank() == 0) console_speed(what->steps, problem_voxels(what), example_seconds() - began);
    run_report(&self, what->steps, "end");

    weft_graph_free(self.two_steps);
    free(self.borders);
    recorder_close(&self.frames);
    for (int i = 0; i < 2; i++) weft_array_destroy(self.grids[i]);
    simulation_require(weft_shutdown());
    return EXIT_SUCCESS;
}
