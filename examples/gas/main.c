/* Gas dynamics on every core and device of every rank. The loop in main only submits: no barrier separates
 * the steps, and the scheduler decides where each block is computed. docs/simulations.md has more. */
#include <stdlib.h>
#include <string.h>
#include <weft/arrays.h>

#include "example.h"
#include "options.h"
#include "pace.h"
#include "simulation/console.h"
#include "simulation/recorder.h"

typedef struct run {
    options asked;
    weft_array *now, *next;
    pace clock;
    double speeds[LAG];
    recorder frames;
} run;

static const char *const fields[] = {"density", "velocity_x", "velocity_y", "pressure", NULL};

static double field_of(const recorder *frames, size_t place, int field)
{
    state s = state_of(((const cell *)frames->cells)[place]);
    return (double[]){s.rho, s.u, s.v, s.p}[field];
}

static weft_array *grid_create(const options *asked)
{
    const long *size = asked->what.size;
    enum weft_edge edge = problem_is_periodic(&asked->what) ? WEFT_PERIODIC : WEFT_FIXED;
    weft_array *grid =
        weft_array_create(&(weft_layout){.element = sizeof(cell),
                                         .size = {size[0], size[1]},
                                         .piece = {asked->block, asked->block ? asked->block : RUN},
                                         .halo = {HALO, HALO},
                                         .edge = {edge, size[1] > 1 ? edge : WEFT_FIXED},
                                         .faces_only = 1});
    if (!grid) console_fail("%s", weft_error());
    return grid;
}

/* It touches both grids, so that a block's pages lie on one NUMA node. */
static void fill_cpu(void *const *arg)
{
    const weft_piece *at = arg[1];
    size_t ld = weft_arg(arg, 5, size_t);
    problem_fill(arg[0], (int)at->origin[0], (int)at->origin[1], (int)at->size[0], (int)at->size[1],
                 (int)weft_arg(arg, 3, size_t), arg[2]);
    for (size_t y = 0; y < at->size[1]; y++) memset((cell *)arg[4] + y * ld, 0, at->size[0] * sizeof(cell));
}

static void run_start(run *self)
{
    static weft_kernel fill = {.name = "fill", .cpu = fill_cpu};
    self->clock = pace_start(&self->asked.what, self->speeds);
    for (size_t i = 0; i < weft_array_pieces(self->now); i++)
        weft_array_task(&fill, weft_value(self->asked.what), weft_value(weft_array_piece(self->now, i)),
                        weft_piece_out(self->now, i), weft_piece_out(self->next, i));
    if (self->asked.output) recorder_take(&self->frames, self->now, 0, 0);
}

static void run_save(run *self)
{
    recorder_wait(&self->frames); /* a restart does not write earlier frames again */
    weft_checkpoint_save(self->asked.checkpoint, weft_whole(self->now), weft_in(&self->asked.what, 1),
                         weft_value(self->clock), weft_in(self->speeds, LAG));
}

static bool run_restore(run *self)
{
    problem saved;
    int found = weft_checkpoint_restore(self->asked.checkpoint, weft_whole(self->now), weft_out(&saved, 1),
                                        weft_out(&self->clock, 1), weft_out(self->speeds, LAG));
    simulation_require(found);
    if (found && memcmp((char *)&saved, (char *)&self->asked.what, sizeof saved) != 0)
        console_fail("%s holds a run with another problem, time or number of frames", self->asked.checkpoint);
    if (found && weft_rank() == 0)
        printf("going on from step %ld, time %g\n", self->clock.step, self->clock.time);
    return found;
}

static void run_step(run *self)
{
    const problem *what = &self->asked.what;
    double *speed = &self->speeds[self->clock.step % LAG];
    simulation_require(weft_wait_on(weft_inout(speed, 1)));
    double ratio = pace_advance(&self->clock, what, *speed);
    *speed = 0;
    for (int sweep = 0; sweep < (what->size[1] > 1 ? 2 : 1); sweep++) {
        int up = pace_direction(&self->clock, what, sweep);
        weft_array *from = self->now, *to = self->next;
        for (size_t i = 0; i < weft_array_pieces(from); i++) {
            weft_piece at[2];
            weft_with_pieces (at, weft_piece_halo(from, i), weft_piece_out(to, i))
                block_sweep((int)at->size[0], (int)at->size[1], up,
                            problem_ends(what, up, (int)at->origin[up]), ratio, (int)at->ld, at[0].data,
                            at[1].data, speed);
        }
        self->now = to;
        self->next = from;
    }
    weft_allreduce(weft_inout(speed, 1), &weft_max_f64);
}

/* Waits for all tasks. */
static void run_report(run *self, const char *when)
{
    double totals[TOTALS] = {0};
    for (size_t i = 0; i < weft_array_pieces(self->now); i++) {
        weft_piece at[1];
        weft_with_pieces (at, weft_piece_in(self->now, i))
            block_total((int)at->size[0], (int)at->size[1], (int)at->ld, at->data, totals);
    }
    weft_allreduce(weft_inout(totals, TOTALS), &weft_sum_f64);
    simulation_require(weft_wait());
    for (int i = 0; i < LAG; i++) pace_check(&self->clock, self->speeds[i]);
    if (weft_rank() == 0) problem_report(&self->asked.what, when, totals);
}

static void csv_write(const run *self)
{
    const long *size = self->asked.what.size;
    const cell *row = (const cell *)self->frames.cells + size[1] / 2 * size[0];
    FILE *file = fopen(self->asked.csv, "w");
    if (!file) console_fail("cannot write %s: %m", self->asked.csv);
    fputs("x,rho,u,p\n", file);
    for (long x = 0; x < size[0]; x++) {
        state s = state_of(row[x]);
        fprintf(file, "%.15g,%.17g,%.17g,%.17g\n", ((double)x + 0.5) / (double)size[0], s.rho, s.u, s.p);
    }
    int failed = ferror(file);
    if (fclose(file) != 0 || failed) console_fail("cannot write %s: %m", self->asked.csv);
}

int main(int argc, char **argv)
{
    run self = {.asked = options_parse(argc, argv)};
    const options *asked = &self.asked;
    const problem *what = &asked->what;
    self.now = grid_create(asked);
    self.next = grid_create(asked);
    self.frames = (recorder){.folder = asked->output,
                             .name = "gas",
                             .fields = fields,
                             .field_of = field_of,
                             .size = {what->size[0], what->size[1], 1},
                             .spacing = 1 / (double)what->size[0]};
    if (asked->output || asked->csv) recorder_open(&self.frames, self.now);
    if (!asked->checkpoint || !run_restore(&self)) run_start(&self);
    run_report(&self, "start");

    long first = self.clock.step;
    double began = example_seconds();
    while (self.clock.time < what->end) {
        long frame = self.clock.frame;
        run_step(&self);
        if (asked->output && self.clock.frame > frame && self.clock.time < what->end)
            recorder_take(&self.frames, self.now, self.clock.frame, self.clock.time);
        if (asked->checkpoint && self.clock.step % asked->save_every == 0) run_save(&self);
        if (weft_rank() == 0) console_progress(self.clock.step, self.clock.time, what->end);
    }
    simulation_require(weft_drain());
    if (weft_rank() == 0)
        console_speed(self.clock.step - first, (double)what->size[0] * (double)what->size[1],
                      example_seconds() - began);
    run_report(&self, "end");

    if (asked->output || asked->csv) recorder_take(&self.frames, self.now, what->frames, what->end);
    recorder_wait(&self.frames);
    if (asked->csv && weft_rank() == 0) csv_write(&self);
    recorder_close(&self.frames);
    weft_array_destroy(self.now);
    weft_array_destroy(self.next);
    simulation_require(weft_shutdown());
    return EXIT_SUCCESS;
}
