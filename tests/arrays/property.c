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

enum { ARRAYS = 3, STEPS = 120 };

static model models[ARRAYS];
static int dimensions;
static bool has_failures, failed;
static int64_t compared, failures_seen;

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

static weft_item piece_draw(model *m, enum weft_mode mode, bool halo, weft_piece *piece)
{
    size_t number = random_below(weft_array_pieces(m->array));
    *piece = weft_array_piece(m->array, number);
    const size_t *index = piece->index;
    weft_item item = weft_piece_in(m->array, number);
    if (dimensions == 2 && random_below(2)) item = weft_piece_in(m->array, index[0], index[1]);
    if (dimensions == 3 && random_below(2)) item = weft_piece_in(m->array, index[0], index[1], index[2]);
    item.tag.mode = mode;
    item.tag.type = halo;
    return item;
}

static void task_step(void)
{
    static weft_kernel kernels[] = {{.name = "blend1", .cpu = blend_cpu, .file = BLEND_PATH},
                                    {.name = "blend2", .cpu = blend_cpu, .file = BLEND_PATH},
                                    {.name = "blend3", .cpu = blend_cpu, .file = BLEND_PATH}};
    static const uint8_t effects[] = {EFFECT_READ, EFFECT_FILL, EFFECT_UPDATE};
    static uint8_t copies[SLOTS][MAX_HALOED * MAX_ELEMENT];
    recipe what = {.seed = random_below(1 << 30),
                   .fails = has_failures && random_below(60) == 0,
                   .dimensions = dimensions};
    weft_item items[SLOTS];
    weft_piece pieces[SLOTS];
    model *chosen[SLOTS];
    view views[SLOTS];
    bool poisoned = what.fails;
    for (int i = 0; i < SLOTS; i++) {
        model *m = chosen[i] = &models[random_below(ARRAYS)];
        enum weft_mode mode =
            random_below(SLOTS) > (unsigned)i || random_below(4) == 0 ? WEFT_IN : 1 + random_below(2);
        bool halo = mode == WEFT_IN && random_below(3);
        items[i] = piece_draw(m, mode, halo, &pieces[i]);
        poisoned |= model_read(m, &pieces[i], halo, copies[i]) && mode != WEFT_OUT;

        views[i] = model_view(m, &pieces[i]);
        form *f = &views[i].form;
        f->effect = effects[mode];
        if (halo) {
            const size_t *margin = m->layout.halo;
            *f = (form){f->effect, f->size, f->nx + 2 * margin[0], f->ny + 2 * margin[1],
                        f->nz + 2 * margin[2]};
            views[i] = (view){copies[i], f->nx, (uint64_t)f->nx * f->ny, *f};
            for (int d = 0; d < 3 && m->layout.faces_only; d++) what.margins[i][d] = margin[d];
        }
        what.forms[i] = *f;
    }
    blend(&what, views);
    for (int i = 0; i < SLOTS; i++)
        if (what.forms[i].effect != EFFECT_READ) model_poison(chosen[i], &pieces[i], poisoned);
    failed |= poisoned;

    int place = 1 + (int)random_below(3);
    require_ok(weft_array_task(&kernels[dimensions - 1], weft_value(what), items[0], items[1], items[2],
                               weft_grid(1),
                               weft_on(what.fails || weft_device_count() == 0 ? WEFT_CPU : place)));
}

static int root_draw(void)
{
    return (int)random_below(weft_ranks() + 1) - 1;
}

static void gather_step(model *m, int root)
{
    static uint8_t gathered[sizeof m->bytes];
    size_t bytes = m->count * m->layout.element;
    require_ok(weft_array_gather(m->array, weft_out(gathered, bytes), root));
    if (root != WEFT_EVERY_RANK && root != weft_rank()) return;
    int status = weft_wait_on(weft_in(gathered, bytes));
    if (memchr(m->poisoned, true, m->count)) {
        require_failure(status, "no luck");
        failures_seen++;
    } else {
        require(status == WEFT_OK && memcmp(gathered, m->bytes, bytes) == 0);
        compared++;
    }
}

static void scatter_step(model *m)
{
    size_t bytes = m->count * m->layout.element;
    int root = root_draw();
    uint8_t *source = malloc(bytes);
    require(source != NULL);
    for (size_t i = 0; i < bytes; i++) source[i] = m->bytes[i] = (uint8_t)random_below(256);
    memset(m->poisoned, false, m->count);
    bool needed = root == WEFT_EVERY_RANK || root == weft_rank();
    require_ok(weft_array_scatter(m->array, weft_in(needed ? source : NULL, bytes), root));
    weft_release(source, bytes, free);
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
    int64_t any = weft_wait() != WEFT_OK;
    require_ok(weft_allreduce(weft_inout(&any, 1), &weft_max_i64));
    require(weft_wait() == WEFT_OK && any == failed);
    for (int i = 0; i < ARRAYS; i++)
        if (memchr(models[i].poisoned, true, models[i].count)) scatter_step(&models[i]);
    failed = false;
}

static void program_run(uint32_t seed, bool late)
{
    random_state = seed;
    dimensions = 1 + (int)(seed % 3);
    has_failures = seed % 4 == 0;
    for (int i = 0; i < ARRAYS; i++) model_create(&models[i], dimensions, !has_failures);
    if (late) sleep(1);
    for (int step = 0; step < STEPS; step++) {
        model *m = &models[random_below(ARRAYS)];
        uint32_t kind = random_below(100);
        if (kind < 84) {
            task_step();
        } else if (kind < 92) {
            require_ok(weft_array_forget(m->array, random_below(weft_array_pieces(m->array))));
        } else if (kind < 96) {
            gather_step(m, root_draw());
        } else if (kind < 97) {
            scatter_step(m);
        } else if (kind < 98) {
            wait_step();
        } else if (!has_failures) {
            host_step(m);
        }
    }
    for (int i = 0; i < ARRAYS; i++) gather_step(&models[i], WEFT_EVERY_RANK);
    wait_step();
    for (int i = 0; i < ARRAYS; i++) weft_array_destroy(models[i].array);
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
