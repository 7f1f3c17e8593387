/* Runs random programs on distributed arrays, and compares them bit for bit with a sequential interpreter.
 *
 * usage: [mpiexec -n RANKS] arrays-property FIRST-SEED PROGRAMS
 * With PROPERTY_LATE set, the last rank sleeps for a second in the first program. */
#include "model.h"

#include <require.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/deferred.h>

enum { ARRAYS = 3, STEPS = 120, MOST_GRAPHS = 6 };

static model models[ARRAYS];
static int dimensions;
static bool has_failures, failed;
static int64_t compared, failures_seen;

/* A graph's steps are drawn again from the same state: once to record them, and then for each repetition. */
static bool submits = true, interprets = true;

typedef struct graph {
    weft_graph *handle;
    uint64_t random_state;
    unsigned alive; /* a bit for each graph that it can run */
} graph;

static graph graphs[MOST_GRAPHS];
static unsigned graph_count, graphs_alive;

/* What each array was last gathered into on this rank. */
static struct gathered {
    uint8_t bytes[sizeof models->bytes], expected[sizeof models->bytes];
    bool is_unchecked, poisoned;
} gathered[ARRAYS];

static void blend_cpu(void *const *arg)
{
    const recipe *what = *arg++;
    view views[SLOTS] = {0};
    for (int i = 0; i < SLOTS; i++) {
        views[i].p = *arg++;
        if (what->dimensions >= 2) views[i].ld = weft_arg(arg++, 0, size_t);
        if (what->dimensions == 3) views[i].plane = weft_arg(arg++, 0, size_t);
    }
    blend(what, views);
    if (what->fails) weft_fail("no luck");
}

/* One of a task's three pieces. */
typedef struct slot {
    model *model;
    enum weft_mode mode;
    bool halo;
    weft_piece piece;
} slot;

static slot slot_draw(int i, model *m)
{
    enum weft_mode mode =
        random_below(SLOTS) > (unsigned)i || random_below(4) == 0 ? WEFT_IN : 1 + random_below(2);
    return (slot){m, mode, .halo = mode == WEFT_IN && random_below(3)};
}

static weft_item slot_item(const slot *s, weft_item item)
{
    item.tag.mode = s->mode;
    item.tag.type = s->halo;
    return item;
}

static weft_item piece_draw(slot *s)
{
    weft_array *array = s->model->array;
    size_t number = random_below(weft_array_pieces(array));
    s->piece = weft_array_piece(array, number);
    const size_t *index = s->piece.index;
    weft_item item = weft_piece_in(array, number);
    if (dimensions == 2 && random_below(2)) item = weft_piece_in(array, index[0], index[1]);
    if (dimensions == 3 && random_below(2)) item = weft_piece_in(array, index[0], index[1], index[2]);
    return slot_item(s, item);
}

static void forms_widen(recipe *what, const weft_piece *const pieces[SLOTS])
{
    for (int i = 0; i < SLOTS; i++) {
        what->forms[i].nx += pieces[i]->size[0];
        what->forms[i].ny += pieces[i]->size[1];
        what->forms[i].nz += pieces[i]->size[2];
    }
}

/* Its forms lack the sizes of the pieces. */
static recipe recipe_draw(const slot slots[SLOTS], bool fails)
{
    static const uint8_t effects[] = {EFFECT_READ, EFFECT_FILL, EFFECT_UPDATE};
    recipe what = {.seed = random_below(1 << 30), .fails = fails, .dimensions = dimensions};
    for (int i = 0; i < SLOTS; i++) {
        const weft_layout *layout = &slots[i].model->layout;
        size_t margin[3] = {0};
        if (slots[i].halo) memcpy(margin, layout->halo, sizeof margin);
        what.forms[i] =
            (form){effects[slots[i].mode], layout->element, 2 * margin[0], 2 * margin[1], 2 * margin[2]};
        for (int d = 0; d < 3 && layout->faces_only; d++) what.margins[i][d] = margin[d];
    }
    return what;
}

/* Runs the task on the models, and returns its whole recipe. */
static recipe task_interpret(recipe what, const slot slots[SLOTS])
{
    static uint8_t copies[SLOTS][MAX_HALOED * MAX_ELEMENT];
    view views[SLOTS];
    bool poisoned = what.fails;
    forms_widen(&what, (const weft_piece *[]){&slots[0].piece, &slots[1].piece, &slots[2].piece});
    if (!interprets) return what;
    for (int i = 0; i < SLOTS; i++) {
        const slot *s = &slots[i];
        const form *f = &what.forms[i];
        poisoned |= model_read(s->model, &s->piece, s->halo, copies[i]) && s->mode != WEFT_OUT;
        views[i] =
            s->halo ? (view){copies[i], f->nx, (uint64_t)f->nx * f->ny, *f} : model_view(s->model, &s->piece);
    }
    blend(&what, views);
    for (int i = 0; i < SLOTS; i++)
        if (slots[i].mode != WEFT_IN) model_poison(slots[i].model, &slots[i].piece, poisoned);
    failed |= poisoned;
    return what;
}

static void task_step(void)
{
    static weft_kernel kernels[] = {{.name = "blend1", .cpu = blend_cpu, .file = BLEND_PATH},
                                    {.name = "blend2", .cpu = blend_cpu, .file = BLEND_PATH},
                                    {.name = "blend3", .cpu = blend_cpu, .file = BLEND_PATH}};
    weft_item items[SLOTS];
    slot slots[SLOTS];
    for (int i = 0; i < SLOTS; i++) {
        slots[i] = slot_draw(i, &models[random_below(ARRAYS)]);
        items[i] = piece_draw(&slots[i]);
    }
    recipe what = task_interpret(recipe_draw(slots, has_failures && random_below(60) == 0), slots);
    int place = 1 + (int)random_below(3);
    if (!submits) return;
    require_ok(weft_array_task(&kernels[dimensions - 1], weft_value(what), items[0], items[1], items[2],
                               weft_grid(1),
                               weft_on(what.fails || weft_device_count() == 0 ? WEFT_CPU : place)));
}

static void blend_each_cpu(void *const *arg)
{
    forms_widen(arg[SLOTS], (const weft_piece *[]){arg[0], arg[1], arg[2]});
    blend_cpu(arg + SLOTS);
}

static void each_step(model *m)
{
    static weft_kernel kernel = {.name = "blend each", .cpu = blend_each_cpu};
    size_t pieces = weft_array_pieces(m->array);
    weft_item items[2 * SLOTS + 1];
    slot slots[SLOTS];
    for (int i = 0; i < SLOTS; i++) {
        model *other = &models[random_below(ARRAYS)];
        slots[i] = slot_draw(i, weft_array_pieces(other->array) == pieces ? other : m);
        items[i] = weft_piece_info(slots[i].model->array, WEFT_EACH);
        items[SLOTS + 1 + i] = slot_item(&slots[i], weft_piece_in(slots[i].model->array, WEFT_EACH));
    }
    recipe what = recipe_draw(slots, false);
    items[SLOTS] = weft_value(what);
    for (size_t number = 0; number < pieces; number++) {
        for (int i = 0; i < SLOTS; i++) slots[i].piece = weft_array_piece(slots[i].model->array, number);
        task_interpret(what, slots);
    }
    if (submits) require_ok(weft_array_submit(&kernel, items, 2 * SLOTS + 1));
}

static int root_draw(void)
{
    return (int)random_below(weft_ranks() + 1) - 1;
}

static void gather_step(model *m, int root)
{
    struct gathered *into = &gathered[m - models];
    size_t bytes = m->count * m->layout.element;
    if (submits) require_ok(weft_array_gather(m->array, weft_out(into->bytes, bytes), root));
    if (!interprets || (root != WEFT_EVERY_RANK && root != weft_rank())) return;
    memcpy(into->expected, m->bytes, bytes);
    into->poisoned = memchr(m->poisoned, true, m->count);
    into->is_unchecked = true;
}

static void gathered_check(const model *m)
{
    struct gathered *into = &gathered[m - models];
    size_t bytes = m->count * m->layout.element;
    if (!into->is_unchecked) return;
    into->is_unchecked = false;
    int status = weft_wait_on(weft_in(into->bytes, bytes));
    if (into->poisoned) {
        require_failure(status, "no luck");
        failures_seen++;
    } else {
        require(status == WEFT_OK && memcmp(into->bytes, into->expected, bytes) == 0);
        compared++;
    }
}

static void scatter_step(model *m)
{
    size_t bytes = m->count * m->layout.element;
    int root = root_draw();
    uint8_t *source = malloc(bytes);
    require(source != NULL);
    for (size_t i = 0; i < bytes; i++) source[i] = (uint8_t)random_below(256);
    if (interprets) {
        memcpy(m->bytes, source, bytes);
        memset(m->poisoned, false, m->count);
    }
    if (!submits) {
        free(source);
        return;
    }
    bool needed = root == WEFT_EVERY_RANK || root == weft_rank();
    require_ok(weft_array_scatter(m->array, weft_in(needed ? source : NULL, bytes), root));
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the call frees it
    require_ok(weft_release_temporary(weft_in(source, bytes), free, weft_here()));
}

/* The program reads and changes its pieces through their pointers. */
static void host_step(model *m)
{
    require_ok(weft_array_wait(m->array, WEFT_INOUT));
    for (size_t number = 0; number < weft_array_pieces(m->array); number++) {
        weft_piece piece = weft_array_piece(m->array, number);
        view expected = model_view(m, &piece);
        expected.form.effect = EFFECT_UPDATE;
        view real = {piece.data, piece.ld, piece.plane, expected.form};
        require(!piece.data == (piece.owner != weft_rank() && m->layout.spread != WEFT_REPLICATED));
        require(!piece.data || view_read(&real, 0) == view_read(&expected, 0));
        if (piece.data) view_write(&real, number);
        view_write(&expected, number);
    }
}

static void wait_step(void)
{
    for (int i = 0; i < ARRAYS; i++) gathered_check(&models[i]);
    int64_t any = weft_wait() != WEFT_OK;
    require_ok(weft_allreduce(weft_inout(&any, 1), &weft_max_i64));
    require(weft_wait() == WEFT_OK && any == failed);
    for (int i = 0; i < ARRAYS; i++)
        if (memchr(models[i].poisoned, true, models[i].count)) scatter_step(&models[i]);
    failed = false;
}

/* One that never waits, and so may be recorded. */
static void submission_step(model *m)
{
    uint32_t kind = random_below(97);
    if (kind < 81) {
        task_step();
    } else if (kind < 84) {
        each_step(m);
    } else if (kind < 92) {
        size_t number = random_below(weft_array_pieces(m->array));
        if (submits) require_ok(weft_array_forget(m->array, number));
    } else if (kind < 96) {
        gather_step(m, root_draw());
    } else {
        scatter_step(m);
    }
}

static void run_step(unsigned alive, uint32_t most_times);

static void graph_steps(const graph *g)
{
    uint64_t outer_state = random_state;
    random_state = g->random_state;
    for (uint32_t left = 1 + random_below(10); left; left--) {
        if (random_below(12) == 0)
            run_step(g->alive, 2);
        else
            submission_step(&models[random_below(ARRAYS)]);
    }
    random_state = outer_state;
}

static void run_step(unsigned alive, uint32_t most_times)
{
    uint32_t number = random_below(MOST_GRAPHS), times = random_below(most_times + 1);
    if (!alive) return;
    while (!(alive >> number & 1)) number = (number + 1) % MOST_GRAPHS;
    bool outer_submits = submits;
    if (submits) require_ok(weft_graph_run(graphs[number].handle, times));
    submits = false;
    for (; interprets && times; times--) graph_steps(&graphs[number]);
    submits = outer_submits;
}

static void record_step(void)
{
    if (graph_count == MOST_GRAPHS) return;
    graph *g = &graphs[graph_count];
    *g = (graph){.random_state = random_below(UINT32_MAX), .alive = graphs_alive};
    require_ok(weft_graph_begin());
    interprets = false;
    graph_steps(g);
    interprets = true;
    require((g->handle = weft_graph_end()) != NULL);
    graphs_alive |= 1U << graph_count++;
}

static void free_step(unsigned number)
{
    if (graphs_alive >> number & 1) weft_graph_free(graphs[number].handle);
    graphs_alive &= ~(1U << number);
}

static void graph_step(void)
{
    uint32_t kind = random_below(10);
    if (kind < 2 || !graphs_alive) {
        record_step();
    } else if (kind < 4) {
        free_step(random_below(graph_count));
    } else {
        run_step(graphs_alive, 4);
    }
}

static void program_run(uint32_t seed, bool late)
{
    random_state = seed;
    dimensions = 1 + (int)(seed % 3);
    has_failures = seed % 4 == 0;
    uint32_t graph_steps_in_100 = seed % 5 < 3 ? 16 : 0;
    graph_count = 0;
    for (int i = 0; i < ARRAYS; i++)
        model_create(&models[i], dimensions, !has_failures, i == 1 && random_below(3) ? &models[0] : NULL);
    if (late) sleep(1);
    for (int step = 0; step < STEPS; step++) {
        model *m = &models[random_below(ARRAYS)];
        uint32_t kind = random_below(100);
        if (kind < graph_steps_in_100) {
            graph_step();
        } else if (kind < 97) {
            submission_step(m);
            gathered_check(m);
        } else if (kind < 98) {
            wait_step();
        } else if (!has_failures) {
            host_step(m);
        }
    }
    for (int i = 0; i < ARRAYS; i++) gather_step(&models[i], WEFT_EVERY_RANK);
    wait_step();
    for (int i = 0; i < ARRAYS; i++) weft_array_destroy(models[i].array);
    for (unsigned i = 0; i < graph_count; i++) free_step(i);
}

int main(int argc, char **argv)
{
    require(argc == 3);
    uint32_t first = strtoul(argv[1], NULL, 10), count = strtoul(argv[2], NULL, 10);
    const char *launched = getenv("OMPI_COMM_WORLD_SIZE");
    require(!launched || weft_ranks() == strtol(launched, NULL, 10));
    for (uint32_t i = 0; i < count; i++) {
        if (weft_rank() == 0) fprintf(stderr, "seed %u\n", first + i);
        program_run(first + i, i == 0 && getenv("PROPERTY_LATE") && weft_rank() == weft_ranks() - 1);
    }
    require_ok(weft_shutdown());
    printf("Rank %d of %d compared %ld arrays, and saw %ld fail as they should.\n", weft_rank(), weft_ranks(),
           (long)compared, (long)failures_seen);
    require(compared > 0);
    return EXIT_SUCCESS;
}
