#include "workloads/job.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"
#include "workloads/cell.h"

/* A cell is a cache line of words. The counts are deliberately not round. */
enum { CELL = 8, CELLS = 3001, SUMS = 61, GROUPS = 37, PERIOD = 9973 };

struct job job;

static uint32_t draw(size_t limit)
{
    static uint64_t seed;
    return (uint32_t)(word_scramble(++seed) % limit);
}

/* Fills `pick` with different numbers below `limit`. */
static void draw_distinct(uint32_t *pick, size_t limit)
{
    for (size_t i = 0; i < job.width;) {
        pick[i] = draw(limit);
        size_t same = 0;
        while (pick[same] != pick[i]) same++;
        i += same == i;
    }
}

static void cells_pick(size_t task, uint32_t *pick)
{
    (void)task;
    draw_distinct(pick, job.feature == COMMUTE ? SUMS : CELLS);
    for (size_t i = 0; i < job.width; i++) pick[i] *= CELL;
}

static void readers_pick(size_t task, uint32_t *pick)
{
    bool writes = task % 499 == 0;
    pick[writes] = CELL * (1 + draw(CELLS - 1));
}

static void group_pick(size_t task, uint32_t *pick)
{
    draw_distinct(pick, GROUP_WORDS / CELL);
    for (size_t i = 0; i < job.width; i++)
        pick[i] = task / job.round % GROUPS * GROUP_WORDS + (size_t)pick[i] * CELL;
}

static void independent_pick(size_t task, uint32_t *pick)
{
    pick[0] = task % CELLS * CELL;
}

/* Two grids of these, one after the other. */
static const struct {
    size_t extent[3], tiles[3];
} grids[] = {{{200, 1, 1}, {401, 1, 1}}, {{24, 10, 1}, {27, 19, 1}}, {{9, 6, 5}, {11, 9, 8}}};

static size_t tile_step(size_t axis)
{
    return job.extent[axis] * (axis == 0 ? 1 : axis == 1 ? job.ld : job.plane);
}

/* The first word of a tile that is at least `margin` tiles from each edge. The numbers go round the grids. */
static uint32_t tile_find(size_t number, size_t margin)
{
    size_t word = 0;
    for (size_t axis = 0; axis < job.dimensions; axis++) {
        size_t count = grids[job.dimensions - 1].tiles[axis] - 2 * margin;
        word += (margin + number % count) * tile_step(axis);
        number /= count;
    }
    return word + number % 2 * (job.word_count / 2);
}

static size_t tile_words(void)
{
    return job.extent[0] * job.extent[1] * job.extent[2];
}

static void tiles_pick(size_t task, uint32_t *pick)
{
    (void)task;
    draw_distinct(pick, job.word_count / tile_words());
    for (size_t i = 0; i < job.width; i++) pick[i] = tile_find(pick[i], 0);
}

/* The tile, its twin in the other grid, and the twin's neighbours. */
static void halo_pick(size_t task, uint32_t *pick)
{
    pick[0] = tile_find(task, 1);
    pick[1] = (pick[0] + job.word_count / 2) % job.word_count;
    for (size_t axis = 0; axis < job.dimensions; axis++) {
        pick[2 + 2 * axis] = pick[1] - tile_step(axis);
        pick[3 + 2 * axis] = pick[1] + tile_step(axis);
    }
}

static void overlap_pick(size_t task, uint32_t *pick)
{
    (void)task;
    for (size_t i = 0; i < job.width; i++) {
        pick[i] = tile_find(draw(job.word_count), 1);
        for (size_t axis = 0; axis < job.dimensions; axis++)
            pick[i] += draw(job.extent[axis]) * (tile_step(axis) / job.extent[axis]);
    }
}

static const struct {
    const char *name;
    void (*pick)(size_t task, uint32_t *pick);
    size_t width; /* 0 if it follows from SIZE */
    bool on_grid, reads;
} facts[FEATURE_COUNT] = {
    [INOUT] = {"inout", cells_pick, .width = 1},
    [IN] = {"in", readers_pick, .width = 2},
    [OUT] = {"out", cells_pick, .width = 2},
    [COMMUTE] = {"commute", cells_pick, .width = 1},
    [REDUCE] = {"reduce", cells_pick, 1, .reads = true},
    [HISTOGRAM] = {"histogram", cells_pick, 1, .reads = true},
    [AFTER] = {"after", cells_pick, .width = 2},
    [PRIORITY] = {"priority", cells_pick, .width = 2},
    [GATHER] = {"gather", .pick = cells_pick},
    [TILES] = {"tiles", tiles_pick, 3, .on_grid = true},
    [HALO] = {"halo", halo_pick, .on_grid = true},
    [OVERLAP] = {"overlap", overlap_pick, 2, .on_grid = true},
    [VALUE] = {"value", cells_pick, .width = 1},
    [BIG_VALUE] = {"big-value", cells_pick, .width = 1},
    [SCRATCH] = {"scratch", cells_pick, .width = 1},
    [RELEASE] = {"release", cells_pick, .width = 2},
    [NESTED] = {"nested", group_pick, .width = 2},
    [THREADS] = {"threads", group_pick, .width = 2},
    [WAIT_ON] = {"wait-on", cells_pick, 1, .reads = true},
    [SCOPE] = {"scope", independent_pick, 1, .reads = true},
    [FORK_JOIN] = {"fork-join", independent_pick, 1, .reads = true},
    [WAKE] = {"wake", independent_pick, 1, .reads = true},
    [LOOP] = {"loop", independent_pick, 1, .reads = true},
    [TASKLOOP] = {"taskloop", independent_pick, 1, .reads = true},
    [REGION] = {"region", independent_pick, 1, .reads = true},
    [EMPTY_REGION] = {"empty-region", independent_pick, .width = 1},
    [BARRIER] = {"barrier", independent_pick, .width = 1},
};

static void grid_make(size_t dimensions)
{
    if (dimensions > COUNT_OF(grids)) errx(2, "SIZE must be 1, 2 or 3 dimensions");
    const size_t *tiles = grids[dimensions - 1].tiles;
    memcpy(job.extent, grids[dimensions - 1].extent, sizeof job.extent);
    job.dimensions = dimensions;
    job.ld = tiles[0] * job.extent[0];
    job.plane = job.ld * tiles[1] * job.extent[1];
    job.word_count = 2 * job.plane * tiles[2] * job.extent[2];
    if (job.feature == HALO) job.width = 2 + 2 * dimensions;
}

void job_make(const char *feature, size_t size, size_t round, size_t tasks, long steps)
{
    job = (struct job){.tasks = tasks, .round = round, .steps = steps, .word_count = (size_t)CELL * CELLS};
    while (strcmp(feature, facts[job.feature].name) != 0)
        if (++job.feature == FEATURE_COUNT) errx(2, "there is no feature \"%s\"", feature);
    void (*pick)(size_t, uint32_t *) = facts[job.feature].pick;
    job.width = facts[job.feature].width ? facts[job.feature].width : size;
    if (facts[job.feature].on_grid) grid_make(size);
    if (job.feature == THREADS && tasks > round * GROUPS) errx(2, "there are at most %d threads", GROUPS);
    if (pick == independent_pick && round > CELLS) errx(2, "such a round has at most %d tasks", CELLS);

    job.period = pick == group_pick ? tasks : pick == independent_pick ? CELLS : PERIOD;
    job.picks = memory_get(job.period * job.width, sizeof *job.picks);
    for (size_t task = 0; task < job.period; task++) pick(task, job.picks + task * job.width);
    job.words = memory_get(job.word_count, sizeof *job.words);
}

void job_free(void)
{
    free(job.picks);
    free(job.words);
}

void round_open(void)
{
    if (job.feature != WAKE) return;
    double start = clock_seconds();
    usleep(2500);
    job.paused += clock_seconds() - start;
}

void round_close(size_t first)
{
    bool reduces = job.feature == REDUCE || job.feature == HISTOGRAM;
    if (facts[job.feature].reads) job.seen = 3 * job.seen + job.words[reduces ? 0 : *job_pick(first)];
}

uint64_t *buffer_new(void)
{
    uint64_t *buffer = malloc(CELL * sizeof *buffer);
    if (!buffer) errx(1, "out of memory");
    return buffer;
}

static inline uint64_t inputs_absorb(uint64_t value, const uint32_t *pick)
{
    for (size_t i = 1; i < job.width; i++) value = 5 * value + job.words[pick[i]];
    return value_delay(3 * value + 1, job.steps);
}

void gather_body(const uint32_t *pick)
{
    job.words[pick[0]] = inputs_absorb(job.words[pick[0]], pick);
}

void overwrite_body(const uint32_t *pick, uint64_t *out)
{
    *out = inputs_absorb(pick[0], pick);
}

uint64_t pair_body(uint64_t value, uint64_t input)
{
    return value_delay(3 * (5 * value + input) + 1, job.steps);
}

/* Only a tile's first and last words are used. The border holds one of them from each neighbour. */
void halo_body(const uint32_t *pick)
{
    size_t last = job.extent[0] - 1 + (job.extent[1] - 1) * job.ld + (job.extent[2] - 1) * job.plane;
    uint64_t value = 1;
    for (size_t i = 1; i < job.width; i++)
        value = 5 * value + job.words[pick[i] + (pick[i] < pick[1] ? last : 0)];
    job.words[pick[0]] = job.words[pick[0] + last] = value_delay(value, job.steps);
}

void add_body(const uint32_t *pick, uint64_t *sums, size_t count)
{
    uint64_t *sum = &sums[pick[0] * count / ((size_t)CELL * CELLS)];
    *sum = value_delay(*sum + pick[0] + 1, job.steps);
}

void absorb_body(const uint32_t *pick, const uint64_t *words, size_t count)
{
    job.words[pick[0]] = value_delay(3 * job.words[pick[0]] + 5 * words[0] + words[count - 1], job.steps);
}

void scratch_body(const uint32_t *pick, struct big_value *scratch)
{
    scratch->words[0] = scratch->words[COUNT_OF(scratch->words) - 1] = pick[0];
    absorb_body(pick, scratch->words, COUNT_OF(scratch->words));
}
