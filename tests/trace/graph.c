/* The derived graph against a model that looks at every byte, and the critical path against sums by hand. */
#include "fixture.h"

enum { SIDE = 8, TASKS = 64, ACCESSES = 2 };

static char bytes[SIDE * SIDE];

struct drawn {
    uint64_t bytes; /* a bit each */
    enum weft_mode mode;
};

static weft_item access_draw(GRand *random, struct drawn *drawn)
{
    static const enum weft_mode modes[] = {WEFT_IN, WEFT_IN, WEFT_IN, WEFT_OUT, WEFT_INOUT, WEFT_COMMUTE};
    int most = g_rand_int_range(random, 0, 6) ? 2 : SIDE;
    int x = g_rand_int_range(random, 0, SIDE), y = g_rand_int_range(random, 0, SIDE);
    int nx = g_rand_int_range(random, 1, MIN(most, SIDE - x) + 1),
        ny = g_rand_int_range(random, 1, MIN(most, SIDE - y) + 1);
    if (g_rand_int_range(random, 0, 8) == 0) x = y = 0, nx = ny = SIDE;
    *drawn = (struct drawn){0, modes[g_rand_int_range(random, 0, COUNT_OF(modes))]};
    if (nx == SIDE && g_rand_int_range(random, 0, 4)) drawn->mode = WEFT_IN;
    for (int row = y; row < y + ny; row++) drawn->bytes |= ((UINT64_C(1) << nx) - 1) << (row * SIDE + x);
    weft_item item = weft_in2d(&bytes[y * SIDE + x], nx, ny, SIDE);
    item.tag.mode = drawn->mode;
    return item;
}

static bool conflict(const struct drawn *a, const struct drawn *b)
{
    return (a->bytes & b->bytes) && !(a->mode == b->mode && (a->mode == WEFT_IN || a->mode == WEFT_COMMUTE));
}

static uint64_t ancestors_of(const struct graph *graph, uint32_t node, const uint64_t *known)
{
    uint64_t all = 0;
    graph_each_edge (from, graph, node)
        all |= from < TASKS ? known[from] | UINT64_C(1) << from : ancestors_of(graph, from, known);
    return all;
}

START_TEST(tasks_are_ordered_exactly_when_they_conflict)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned joins = 0;
    for (int round = 0; round < 60; round++) {
        struct drawn drawn[TASKS][ACCESSES];
        uint64_t expected[TASKS] = {0}, found[TASKS];
        struct trace_stream *main = script_begin(1);
        for (int i = 0; i < TASKS; i++) {
            SUBMIT(main, i, &nothing, access_draw(random, &drawn[i][0]), access_draw(random, &drawn[i][1]));
            for (int pair = 0; pair < i * ACCESSES * ACCESSES; pair++) {
                int j = pair / (ACCESSES * ACCESSES);
                if (conflict(&drawn[i][pair % ACCESSES], &drawn[j][pair / ACCESSES % ACCESSES]))
                    expected[i] |= expected[j] | UINT64_C(1) << j;
            }
        }
        script_finish();
        for (int i = 0; i < TASKS; i++) found[i] = ancestors_of(fixture_graph(), i, found);
        ck_assert_mem_eq(found, expected, sizeof found);
        joins += array_count(fixture_graph()->nodes) - TASKS;
    }
    ck_assert_uint_gt(joins, 0);
}
END_TEST

START_TEST(many_to_many_takes_few_edges)
{
    enum { N = 5000 };
    static char tiles[N];
    struct trace_stream *main = script_begin(1);
    for (int i = 0; i < N; i++) SUBMIT(main, 0, &nothing, weft_out(&tiles[i], 1));
    for (int i = 0; i < N; i++) SUBMIT(main, 0, &nothing, weft_in(tiles, N));
    for (int i = 0; i < N; i++) SUBMIT(main, 0, &nothing, weft_out(&tiles[i], 1));
    script_finish();
    ck_assert_uint_lt(array_count(fixture_graph()->edges), 6UL * N);
    ck_assert_uint_eq(array_at(fixture_graph()->nodes, 3 * N - 1).level, 2);
    ck_assert(!fixture_graph()->partial);
}
END_TEST

START_TEST(regions_that_all_overlap_are_given_up_on)
{
    enum { N = 2500 };
    static char prefixes[N];
    struct trace_stream *main = script_begin(1);
    for (int i = 1; i <= N; i++) SUBMIT(main, 0, &nothing, weft_inout(prefixes, i));
    script_finish();
    ck_assert(fixture_graph()->partial);
}
END_TEST

/* a(100) and b(10) side by side; a wait; 7 of the program's own; then a parent that works for 5, submits
 * children of 20 and 30 in a chain and one of 40 beside them, waits, and works for 3. */
START_TEST(the_critical_path_goes_through_waits_and_children)
{
    static weft_kernel a = {.name = "a"}, b = {.name = "b"}, parent = {.name = "parent"},
                       child = {.name = "child"};
    struct trace_stream *main = script_begin(2), *worker = trace_stream_open();
    script_run(worker, SUBMIT(main, 1000, &a, weft_out(bytes, 1)), 1, 1010, 1110);
    script_run(worker, SUBMIT(main, 1000, &b, weft_out(bytes + 1, 1)), 1, 1120, 1130);
    trace_wait(main, 1000, TRACE_CALL_WAIT);
    trace_resume(main, 1200);
    trace_begin(worker, 1300, SUBMIT(main, 1207, &parent, weft_out(bytes, 2)), 1, 0);
    trace_task_id children[] = {SUBMIT(worker, 1305, &child, weft_out(bytes, 1)), 0, 0};
    children[1] = SUBMIT(worker, 1305, &child, weft_in(bytes, 1));
    children[2] = SUBMIT(worker, 1305, &b, weft_out(bytes + 1, 1));
    trace_wait(worker, 1305, TRACE_CALL_WAIT);
    for (int i = 0; i < 3; i++) script_run(worker, children[i], 1, 1400 + 100 * i, 1420 + 110 * i);
    trace_resume(worker, 1700);
    trace_end(worker, 1703);

    struct trace *trace = script_finish();
    struct graph *graph = fixture_graph();
    ck_assert(trace->simulated && trace->start == 1000 && trace->end == 1703);
    ck_assert_int_eq(graph->critical_ns, 100 + 7 + 5 + 50 + 3);
    ck_assert_uint_eq(graph->critical_tasks, 4);
    const int64_t by_kernel[] = {100, 0, 8, 50};
    ck_assert_mem_eq(&array_at(graph->critical_by_kernel, 0), by_kernel, sizeof by_kernel);
    ck_assert_int_eq(array_at(graph->nodes, step_index(trace, task_named(trace, "child", 1))).ready, 1420);
}
END_TEST

START_TEST(a_lagging_clock_loses_no_task)
{
    struct trace_stream *main = script_begin(2), *worker = trace_stream_open();
    script_run(worker, SUBMIT(main, 100, &nothing, weft_out(bytes, 1)), 1, 90, 150);
    const struct trace_step *task = task_named(script_finish(), "nothing", 0);
    ck_assert(task->start >= 100 && task->end == 150);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graph");
    TCase *tests = suite_add_traced_case(suite, "scripted");
    tcase_add_test(tests, tasks_are_ordered_exactly_when_they_conflict);
    tcase_add_test(tests, many_to_many_takes_few_edges);
    tcase_add_test(tests, regions_that_all_overlap_are_given_up_on);
    tcase_add_test(tests, the_critical_path_goes_through_waits_and_children);
    tcase_add_test(tests, a_lagging_clock_loses_no_task);
    return suite;
}
