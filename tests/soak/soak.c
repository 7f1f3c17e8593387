/* Runs a stream of tiny random tasks, and compares the cells that they work on with a sequential run's. Each
 * round has its own policy, number of workers and number of submitting threads. Some tasks come from recorded
 * graphs.
 *
 * usage: soak TASKS [FIRST-ROUND [SECONDS]] */
#include "dice.h"

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <weft.h>

enum { CELLS = 512, MOST_WORKERS = 64, MOST_THREADS = 3, ROUND_TASKS = 400000, HANG_SECONDS = 120 };
enum { MOST_RECORDED = 64 };

enum effect { UPDATE, FILL, COMMUTE, REDUCE, PARENT };

struct op {
    uint64_t salt;
    uint16_t target, source;
    uint8_t target_cells, source_cells, effect;
    int8_t priority;
};

/* Where operations are drawn from, and how. */
struct range {
    uint32_t first, cells;
    uint32_t queued_in_64; /* how many have a priority, which keeps them from running in their submission */
};

static struct {
    _Alignas(128) uint64_t count;
} queued[MOST_WORKERS];
static _Thread_local uint64_t salt_being_submitted;

static struct op op_draw(uint64_t *dice, const struct range *range)
{
    static const uint8_t effects[16] = {FILL, FILL, COMMUTE, COMMUTE, REDUCE, PARENT};
    struct op op = {.effect = effects[dice_roll(dice, 16)], .target_cells = 1, .source_cells = 1};
    if (op.effect == PARENT && range->cells < 8) op.effect = UPDATE;
    if (op.effect == PARENT) op.target_cells = range->cells >= 16 ? 8 : 4;
    if (op.effect == UPDATE && dice_roll(dice, 8) == 0) op.target_cells = 2, op.source_cells = 4;
    op.target = range->first + dice_roll(dice, range->cells / op.target_cells) * op.target_cells;
    op.source = range->first + dice_roll(dice, range->cells / op.source_cells) * op.source_cells;
    if (dice_roll(dice, 64) < range->queued_in_64) op.priority = dice_roll(dice, 2) ? 1 : -1;
    op.salt = *dice;
    return op;
}

static void op_compute(const struct op *op, uint64_t *target, const uint64_t *source)
{
    uint64_t sum = op->salt;
    if (op->effect == COMMUTE || op->effect == REDUCE) {
        *target += sum;
        return;
    }
    for (int i = 0; i < op->source_cells; i++) sum += source[i] ^ source[i] >> 29;
    for (int i = 0; i < op->target_cells; i++) target[i] = op->effect == FILL ? sum : target[i] * 31 + sum;
}

/* Returns the tasks that the children stand for, if `visit` does. */
static uint64_t op_visit_children(const struct op *op, uint64_t *cells,
                                  uint64_t (*visit)(const struct op *, uint64_t *))
{
    uint64_t dice = ~op->salt, tasks = 0;
    const struct range range = {op->target, op->target_cells, dice_roll(&dice, 4) ? 0 : 32};
    for (uint32_t left = dice_roll(&dice, 12); left; left--) {
        struct op child = op_draw(&dice, &range);
        tasks += visit(&child, cells);
    }
    return tasks;
}

static uint64_t op_model(const struct op *op, uint64_t *cells)
{
    if (op->effect == PARENT) return 1 + op_visit_children(op, cells, op_model);
    op_compute(op, cells + op->target, cells + op->source);
    return 1;
}

static void require_ok(int status)
{
    if (status != WEFT_OK) errx(EXIT_FAILURE, "a call returned %d: %s", status, weft_error());
}

static uint64_t op_submit(const struct op *op, uint64_t *cells);

static void op_cpu(void *const *arg)
{
    const struct op *op = arg[0];
    queued[weft_worker_id()].count += op->salt != salt_being_submitted;
    if (op->effect != PARENT) {
        op_compute(op, arg[1], arg[op->effect <= FILL ? 2 : 1]);
        return;
    }
    op_visit_children(op, (uint64_t *)arg[1] - op->target, op_submit);
    if (op->salt >> 63) require_ok(weft_wait());
}

static uint64_t op_submit(const struct op *op, uint64_t *cells)
{
    static weft_kernel leaf = {.name = "leaf", .cpu = op_cpu}, parent = {.name = "parent", .cpu = op_cpu};
    uint64_t *target = cells + op->target;
    weft_item items[4] = {weft_value(*op)};
    size_t count = 1;
    items[count++] = op->effect == FILL      ? weft_out(target, 1)
                     : op->effect == COMMUTE ? weft_commute(target, 1)
                     : op->effect == REDUCE  ? weft_reduce(target, 1, &weft_sum_u64)
                                             : weft_inout(target, op->target_cells);
    if (op->effect <= FILL) items[count++] = weft_in(cells + op->source, op->source_cells);
    if (op->priority) items[count++] = weft_priority(op->priority);
    salt_being_submitted = op->salt;
    require_ok(weft_submit(op->effect == PARENT ? &parent : &leaf, items, count));
    salt_being_submitted = 0;
    return 0;
}

struct submitter {
    pthread_t thread;
    uint64_t dice, quota, tasks;
    uint64_t cells[CELLS], model[CELLS];
};

static void cells_compare(const struct submitter *self, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        if (self->cells[i] != self->model[i])
            errx(EXIT_FAILURE, "cell %u is wrong after %" PRIu64 " tasks", i, self->tasks);
}

/* The graph is freed while it runs. */
static void graph_run(struct submitter *self, const struct range *range)
{
    struct op ops[MOST_RECORDED];
    uint32_t count = 1 + dice_roll(&self->dice, MOST_RECORDED >> dice_roll(&self->dice, 5));
    require_ok(weft_graph_begin());
    for (uint32_t i = 0; i < count; i++) {
        ops[i] = op_draw(&self->dice, range);
        op_submit(&ops[i], self->cells);
    }
    weft_graph *graph = weft_graph_end();
    for (uint32_t runs = 1 + dice_roll(&self->dice, 2); runs; runs--) {
        uint32_t times = dice_roll(&self->dice, 1U << dice_roll(&self->dice, 8));
        require_ok(weft_graph_run(graph, times));
        for (uint32_t i = 0; i < times * count; i++) self->tasks += op_model(&ops[i % count], self->model);
    }
    weft_graph_free(graph);
}

/* Short bursts make threads fall asleep and wake, and long ones fill the window. */
static void burst_run(struct submitter *self)
{
    static const uint32_t queued_in_64[] = {0, 1, 8, 32};
    uint64_t *dice = &self->dice;
    const struct range range = {0, CELLS >> dice_roll(dice, 7), queued_in_64[dice_roll(dice, 4)]};
    bool scoped = dice_roll(dice, 4) == 0, records = dice_roll(dice, 4) == 0;
    if (scoped) require_ok(weft_scope_begin());
    for (uint32_t left = 1U << dice_roll(dice, 14); left; left--) {
        struct op op = op_draw(dice, &range);
        op_submit(&op, self->cells);
        self->tasks += op_model(&op, self->model);
        if (records && dice_roll(dice, left + 8) < 2) graph_run(self, &range);
    }
    if (scoped) require_ok(weft_scope_end());
    uint32_t cell = dice_roll(dice, range.cells);
    require_ok(weft_wait_on(weft_in(self->cells + cell, 1)));
    cells_compare(self, cell, 1);
    if (dice_roll(dice, 32) == 0) usleep(200);
    if (self->tasks < self->quota && dice_roll(dice, 4)) return;
    require_ok(weft_wait());
    cells_compare(self, 0, CELLS);
}

static void *submitter_main(void *data)
{
    struct submitter *self = data;
    while (self->tasks < self->quota) burst_run(self);
    return NULL;
}

static uint64_t round_run(uint64_t round, uint64_t quota)
{
    static struct submitter submitters[MOST_THREADS];
    static const int worker_counts[] = {2, 3, 4, 8, 16, 33, MOST_WORKERS};
    const weft_config config = {.sched = policies[round % POLICIES],
                                .workers = worker_counts[round % (sizeof worker_counts / sizeof(int))],
                                .devices = "none"};
    int threads = round % 5 < MOST_THREADS ? 1 + (int)(round % 5) : 1;
    printf("round %" PRIu64 ": %s, %d workers, %d threads\n", round, config.sched, config.workers, threads);
    fflush(stdout);
    alarm(HANG_SECONDS);
    require_ok(weft_init(&config));
    for (int i = 0; i < threads; i++) {
        submitters[i] = (struct submitter){.dice = round * MOST_THREADS + i, .quota = quota / threads + 1};
        if (pthread_create(&submitters[i].thread, NULL, submitter_main, &submitters[i]) != 0)
            errx(EXIT_FAILURE, "a thread did not start");
    }
    uint64_t tasks = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(submitters[i].thread, NULL);
        tasks += submitters[i].tasks;
    }
    require_ok(weft_shutdown());
    return tasks;
}

int main(int argc, char **argv)
{
    if (argc < 2) errx(2, "usage: soak TASKS [FIRST-ROUND [SECONDS]]");
    uint64_t wanted = (uint64_t)strtod(argv[1], NULL), round = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    time_t end = argc > 3 ? time(NULL) + strtol(argv[3], NULL, 10) : INT64_MAX;
    uint64_t tasks = 0, later = 0, share = wanted / POLICIES / 2;
    while (tasks < wanted && time(NULL) < end)
        tasks += round_run(round++, share < ROUND_TASKS ? share : ROUND_TASKS);
    for (int i = 0; i < MOST_WORKERS; i++) later += queued[i].count;
    printf("%" PRIu64 " tasks were right, and %" PRIu64 " of them ran outside their submission. "
           "The next round is %" PRIu64 ".\n",
           tasks, later, round);
    return EXIT_SUCCESS;
}
