/* The dependence table with no workers: it orders exactly the tasks that it must, and with few edges. */
#include "runtime/graph/insert.h"
#include "runtime/graph/validate.h"
#include "tests/faults/inject.h"
#include "universe.h"

#include <string.h>

static struct context context;

/* NULL if memory ran out. */
static struct task *task_try(const weft_item *items, size_t count)
{
    static weft_kernel kernel;
    struct request request = {.kernel = &kernel, .items = items, .count = count, .places = WEFT_PLACE_CPU};
    bool ready;
    if (request_scan(&request) || !graph_consult(&context, &context.parent_submitter, &request)) return NULL;
    return graph_insert(&context, &context.parent_submitter, &request, &ready);
}

static struct task *task_insert(const weft_item *items, size_t count)
{
    struct task *task = task_try(items, count);
    if (!task) ck_abort_msg("a task was not inserted");
    return task;
}

#define INSERT(...) task_insert((weft_item[]){__VA_ARGS__}, array_length(((weft_item[]){__VA_ARGS__})))

static void task_finish(struct task *task)
{
    struct task_list ready = {0};
    task_release(task, &ready);
    while ((task = task_list_take(&ready)))
        if (task_is_join(task)) task_release(task, &ready);
}

/* ---- Against a model that compares every pair of tasks ---- */

/* A set of cells, or of live tasks, is a word. */
enum { SIDE = 8, CELLS = SIDE * SIDE, MOST_LIVE = 64, MOST_ACCESSES = 3, MOST_SHAPES = 24 };

static struct model_task {
    struct task *task; /* NULL if the place is free */
    uint64_t cells[ROLES], ancestors;
} live[MOST_LIVE];

static char cells[CELLS];

static weft_item random_access(void)
{
    size_t x = pick(SIDE), y = pick(SIDE), most = pick(2) ? 2 : SIDE;
    size_t nx = 1 + pick(size_min(most, SIDE - x)), ny = 1 + pick(size_min(most, SIDE - y));
    char *first = &cells[y * SIDE + x];
    return pick(2) ? weft_in2d(first, nx, ny, SIDE) : weft_in(first, 1 + pick(CELLS - y * SIDE - x));
}

static uint64_t cells_of(const weft_item *item)
{
    struct shape box = item_box(item);
    uint64_t set = 0;
    for (size_t i = 0; i < shape_bytes(&box); i++)
        set |= UINT64_C(1) << (shape_byte(&box, i) - (uintptr_t)cells);
    return set;
}

static bool must_be_ordered(const struct model_task *a, const struct model_task *b)
{
    for (int i = 0; i < ROLES; i++)
        for (int j = 0; j < ROLES; j++)
            if ((i != j || i == ROLE_WRITER) && (a->cells[i] & b->cells[j])) return true;
    return false;
}

/* The live tasks from which edges lead to the latest one. Marks them in `line`. */
static uint64_t ancestors_by_edges(struct task *latest)
{
    uint64_t ancestors = 0;
    latest->line = true;
    for (size_t i = context.issued.count - 1; i-- > context.reaped;) {
        struct task *task = context_task(&context, context.issued.at[i]);
        uint64_t state = load_acquire(&task->state);
        if (state & STATE_DONE) continue;
        struct successor_cursor cursor = {0};
        task->line = false;
        for (struct task *next; (next = task_next_successor(task, state, &cursor));) task->line |= next->line;
        if (task->line && !task_is_join(task)) ancestors |= UINT64_C(1) << task->note;
    }
    return ancestors;
}

/* With `shortages`, an allocation often fails, and the task may then be dropped. */
static void model_insert(size_t place, const weft_item *items, size_t count, bool shortages)
{
    if (shortages && pick(2)) inject_arm((long)pick(4), pick(2));
    struct model_task new = {.task = task_try(items, count)};
    inject_disarm();
    if (!new.task && shortages) return;
    if (!new.task) ck_abort_msg("a task was not inserted");
    new.task->note = place;
    for (size_t i = 0; i < count; i++) new.cells[role_of(items[i].tag.mode)] |= cells_of(&items[i]);
    for (size_t i = 0; i < MOST_LIVE; i++)
        if (live[i].task && must_be_ordered(&live[i], &new))
            new.ancestors |= live[i].ancestors | UINT64_C(1) << i;
    uint64_t found = ancestors_by_edges(new.task);
    if (new.ancestors & ~found) ck_abort_msg("a dependence is lost");
    if (found & ~new.ancestors) ck_abort_msg("a dependence is false");
    live[place] = new;
}

static void model_finish(size_t place)
{
    while (live[place].ancestors) place = (size_t)__builtin_ctzll(live[place].ancestors);
    task_finish(live[place].task);
    live[place].task = NULL;
    for (size_t i = 0; i < MOST_LIVE; i++) live[i].ancestors &= ~(UINT64_C(1) << place);
}

/* Each shape has a usual mode, so that lists grow long and some regions are written late or never. */
static void run_random_program(bool shortages)
{
    static const uint8_t modes[] = {WEFT_IN, WEFT_IN, WEFT_IN, WEFT_OUT, WEFT_INOUT, WEFT_COMMUTE};
    weft_item shapes[MOST_SHAPES], items[MOST_ACCESSES];
    size_t shape_count = 1 + pick(MOST_SHAPES), most_live = pick(2) ? MOST_LIVE : 1 + pick(MOST_LIVE);
    size_t most_accesses = 1 + pick(MOST_ACCESSES), unusual = 2 + pick(100), phase = 1 + pick(80), mode = 0;
    for (size_t i = 0; i < shape_count; i++) {
        shapes[i] = random_access();
        shapes[i].tag.mode = modes[pick(array_length(modes))];
    }
    for (size_t step = 0; step < 400; step++) {
        size_t place = pick(most_live), count = 1 + pick(most_accesses);
        if (step % phase == 0) mode = modes[pick(array_length(modes))];
        for (size_t i = 0; i < count; i++) {
            items[i] = shapes[pick(shape_count)];
            for (int tries = 0; tries < 8 && items[i].tag.mode != mode; tries++)
                items[i] = shapes[pick(shape_count)];
            if (pick(unusual) == 0) items[i].tag.mode = modes[pick(array_length(modes))];
        }
        while (live[place].task && pick(8)) place = pick(most_live);
        while (live[place].task) model_finish(place);
        if (pick(64) == 0 && context.regions.slots) regions_sweep(&context);
        model_insert(place, items, count, shortages);
    }
    ck_assert_pstr_eq(graph_find_fault(&context), NULL);
    for (size_t place = 0; place < MOST_LIVE; place++)
        while (live[place].task) model_finish(place);
}

START_TEST(tasks_are_ordered_exactly)
{
    context_init(&context);
    for (unsigned long left = setting_read("REGIONS_PROGRAMS", 500); left > 0; left--) {
        if (left % 4 == 0) context_alert(&context, ATTENTION_DEVICES);
        run_random_program(false);
        context_reset(&context);
    }
    context_clear(&context);
}
END_TEST

START_TEST(failed_allocations_leave_the_order_exact)
{
    long blocks = inject_holdings().blocks;
    for (unsigned long left = setting_read("REGIONS_PROGRAMS", 500); left > 0; left--) {
        context_init(&context);
        run_random_program(true);
        context_clear(&context);
    }
    long leaked = inject_holdings().blocks - blocks;
    ck_assert_int_eq(leaked, 0);
}
END_TEST

/* ---- Counts of edges, while no task finishes ---- */

static size_t edges_count(void)
{
    size_t edges = 0;
    for (size_t i = context.reaped; i < context.issued.count; i++)
        edges += load_relaxed(&context_task(&context, context.issued.at[i])->state) & STATE_SUCCESSOR_COUNT;
    return edges;
}

START_TEST(a_tile_with_a_halo_follows_only_its_neighbours)
{
    enum { TILES = 4, TILE = 3, N = TILES * TILE + 2, PLANE = N * N, STEPS = 12 };
    static char arrays[2][N * N * N];
    size_t dimensions = (size_t)_i, tiles = 1, pairs = 1;
    for (size_t i = 0; i < dimensions; i++) {
        tiles *= TILES;
        pairs *= 3 * TILES - 2;
    }
    size_t ny = dimensions > 1 ? TILE : 1, nz = dimensions > 2 ? TILE : 1;
    size_t y_halo = dimensions > 1, z_halo = dimensions > 2;
    context_init(&context);
    for (size_t step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < tiles; i++) {
            size_t at = (i % TILES + i / TILES % TILES * N + i / TILES / TILES * PLANE) * TILE;
            char *from = arrays[step % 2] + at,
                 *to = arrays[1 - step % 2] + at + 1 + y_halo * N + z_halo * PLANE;
            INSERT(weft_in3d(from, TILE + 2, ny + 2 * y_halo, nz + 2 * z_halo, N, PLANE),
                   weft_out3d(to, TILE, ny, nz, N, PLANE));
        }
    }
    ck_assert_uint_eq(context.next_order, STEPS * tiles);
    ck_assert_uint_eq(edges_count(), (STEPS - 1) * pairs);
    ck_assert_uint_eq(context.regions.links, 2 * pairs);
}
END_TEST

START_TEST(a_writer_that_follows_readers_needs_no_edge_from_the_last_writer)
{
    context_init(&context);
    INSERT(weft_out(cells, 1));
    INSERT(weft_in(cells, 1));
    INSERT(weft_out(cells, 1));
    ck_assert_uint_eq(edges_count(), 2);
}
END_TEST

START_TEST(a_device_sees_which_task_overwrites_an_output)
{
    context_init(&context);
    context_alert(&context, ATTENTION_DEVICES);
    struct task *first = INSERT(weft_out(cells, 1));
    INSERT(weft_in(cells, 1 + (size_t)_i));
    struct task *second = INSERT(weft_out(cells, 1));
    ck_assert_ptr_eq(first->successors[1], second);
}
END_TEST

START_TEST(a_predecessor_is_listed_once)
{
    context_init(&context);
    INSERT(weft_out(cells, 1), weft_out(cells + 1, 1));
    const weft_item items[] = {weft_in(cells, 1), weft_in(cells + 1, 1)};
    struct request request = {.items = items, .count = array_length(items)};
    assert_ok(request_scan(&request));
    ck_assert(graph_consult(&context, &context.parent_submitter, &request));
    ck_assert_uint_eq(context.predecessors.count, 1);
}
END_TEST

START_TEST(all_to_all_takes_a_few_edges_a_task)
{
    enum { ROUNDS = 8 };
    static char arrays[2][1000];
    size_t width = _i ? sizeof *arrays : 16;
    context_init(&context);
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < width; i++)
            INSERT(weft_in(arrays[round % 2], width), weft_out(&arrays[1 - round % 2][i], 1));
    ck_assert_uint_le(edges_count(), (_i ? 5 : 6) * width * ROUNDS);
}
END_TEST

START_TEST(regions_that_are_only_read_are_not_linked)
{
    context_init(&context);
    for (size_t i = 1; i <= CELLS; i++) INSERT(weft_in(cells, i));
    ck_assert_uint_eq(context.regions.links, 0);
    INSERT(weft_out(cells, CELLS / 2));
    ck_assert_uint_eq(context.regions.links, CELLS - 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("regions");
    TCase *tcase = suite_add_case(suite, "regions");
    tcase_add_test(tcase, tasks_are_ordered_exactly);
    tcase_add_test(tcase, failed_allocations_leave_the_order_exact);
    tcase_add_loop_test(tcase, a_tile_with_a_halo_follows_only_its_neighbours, 1, 4);
    tcase_add_test(tcase, a_writer_that_follows_readers_needs_no_edge_from_the_last_writer);
    tcase_add_loop_test(tcase, a_device_sees_which_task_overwrites_an_output, 0, 2);
    tcase_add_test(tcase, a_predecessor_is_listed_once);
    tcase_add_loop_test(tcase, all_to_all_takes_a_few_edges_a_task, 0, 2);
    tcase_add_test(tcase, regions_that_are_only_read_are_not_linked);
    return suite;
}
