/* What a program does is what its trace says. */
#include "fixture.h"

#include <pthread.h>
#include <unistd.h>

static double grid[8][10][12];

static const struct trace_region *region_of(const struct trace *trace, const struct trace_step *step, int i)
{
    return &array_at(trace->regions, array_at(trace->accesses, step->first_access + i).region);
}

START_TEST(a_task_keeps_its_site_accesses_and_options)
{
    int line = __LINE__ + 1;
    weft_task(&nothing, weft_in(grid[1][0], 5), weft_in(grid[0][0], 0), weft_value(1));
    weft_task(&nothing, weft_out2d(grid[2][1], 3, 4, 12),
              weft_after(weft_inout3d(grid[3][0], 2, 3, 4, 12, 120)), weft_priority(-7), weft_on(WEFT_CPU),
              weft_scratch(100), weft_grid(3, 5));
    struct trace *trace = fixture_finish();
    ck_assert_uint_eq(trace->task_count, 2);
    ck_assert_uint_eq(array_count(trace->workers), 2);
    ck_assert_str_eq(trace->program, "trace-contents");
    ck_assert_uint_eq(trace->pid, getpid());
    ck_assert_int_lt(llabs((int64_t)trace->origin / 1000 - g_get_real_time()), 600 * (int64_t)G_USEC_PER_SEC);

    const struct trace_step *first = task_named(trace, "nothing", 0),
                            *second = task_named(trace, "nothing", 1);
    ck_assert_str_eq(array_at(trace->sites, first->site).file, __FILE__);
    ck_assert_uint_eq(array_at(trace->sites, first->site).line, line);
    ck_assert_uint_eq(first->access_count, 1);
    ck_assert(
        shape_equal(&region_of(trace, first, 0)->box, &(struct shape){(uintptr_t)grid[1], 40, 1, 0, 1, 0}));
    ck_assert(shape_equal(&region_of(trace, second, 0)->box,
                          &(struct shape){(uintptr_t)grid[2][1], 24, 4, 96, 1, 0}));
    ck_assert(shape_equal(&region_of(trace, second, 1)->box,
                          &(struct shape){(uintptr_t)grid[3], 16, 3, 96, 4, 960}));
    const struct trace_access *box = &array_at(trace->accesses, second->first_access + 1);
    ck_assert(box->after && box->mode == WEFT_INOUT);

    const struct trace_options *options = &array_at(trace->options, second->options);
    ck_assert(options->priority == -7 && options->processors == WEFT_CPU && options->device == -1);
    ck_assert(options->scratch == 100 && options->work_items == 15);
    ck_assert_int_eq(second->reason, WEFT_REASON_PRIORITY);
    ck_assert_uint_eq(first->options, 0);
}
END_TEST

static void fib_cpu(void *const *arg);
static weft_kernel fib = {.name = "fib", .cpu = fib_cpu};

static void fib_cpu(void *const *arg)
{
    int n = weft_arg(arg, 0, int), halves[2] = {n, 0};
    for (int i = 0; i < 2 && n >= 2; i++) weft_task(&fib, weft_value(n - 1 - i), weft_out(&halves[i], 1));
    if (n >= 2) weft_wait();
    *(int *)arg[1] = halves[0] + halves[1];
}

static void assert_consistent(const struct trace *trace)
{
    int64_t *sliced = g_new0(int64_t, array_count(trace->steps));
    array_each (lane, trace->lanes)
        array_each (slice, lane->slices)
            if (slice->activity == TRACE_IN_TASK) sliced[slice->what] += slice->end - slice->start;
    bool sound = true;
    array_each (step, trace->steps) {
        if (!step_is_task(step)) continue;
        sound &= step->called <= step->start && step->own <= step->end - step->start &&
                 step->own == sliced[step_index(trace, step)] && step->reason != WEFT_REASON_UNKNOWN;
    }
    g_free(sliced);
    ck_assert(sound);
}

/* Only a lone worker is sure to run tasks inline. */
START_TEST(every_nested_task_has_its_parent)
{
    int result;
    if (_i == 1) setenv("WEFT_WORKERS", "1", 1);
    weft_task(&fib, weft_value(18), weft_out(&result, 1));
    struct trace *trace = fixture_finish();
    ck_assert_int_eq(result, 2584);
    ck_assert_uint_eq(trace->task_count, 8361);
    assert_consistent(trace);

    struct graph *graph = fixture_graph();
    unsigned parents = 0, in_submitter = 0;
    for (uint32_t i = 0; i < array_count(trace->steps); i++) {
        uint32_t steps = array_at(graph->first_member, i + 2) - array_at(graph->first_member, i + 1);
        parents += steps == 3;
        in_submitter += array_at(trace->steps, i).reason == WEFT_REASON_SUBMITTER;
    }
    ck_assert_uint_eq(parents, 4180);
    if (_i == 1) ck_assert_uint_gt(in_submitter, 0);
}
END_TEST

static void *submit_many(void *cell)
{
    for (int i = 0; i < 10000; i++) weft_task(&nothing, weft_inout((double *)cell, 1));
    weft_wait();
    return NULL;
}

START_TEST(several_threads_fill_many_buffers)
{
    pthread_t threads[3];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, submit_many, grid[i]);
        for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    }
    struct trace *trace = fixture_finish();
    ck_assert_uint_eq(trace->task_count, 60000);
    ck_assert_uint_eq(array_count(trace->regions), 3);
    assert_consistent(trace);
}
END_TEST

START_TEST(more_sites_than_slots)
{
    enum { LINES = 3 * TRACE_SITE_SLOTS };
    for (int i = 0; i < 2 * LINES; i++) weft_submit(&nothing, (weft_item[]){weft_site_("a.c", i % LINES)}, 1);
    struct trace *trace = fixture_finish();
    ck_assert_uint_eq(array_count(trace->sites), LINES);
    uint32_t next = 0;
    array_each (step, trace->steps)
        if (step_is_task(step) && array_at(trace->sites, step->site).line == next % LINES) next++;
    ck_assert_uint_eq(next, 2UL * LINES);
}
END_TEST

/* Each kind of record comes often enough to be the one that finds its buffer full. */
START_TEST(no_record_is_lost_when_a_buffer_fills)
{
    enum { RECORDS = 30000, KINDS = 3 };
    const weft_item kinds[KINDS] = {weft_in(grid[0][0], 1), weft_in2d(grid[0][0], 1, 2, 12),
                                    weft_in3d(grid[0][0], 1, 2, 2, 12, 120)};
    struct trace_stream *stream = script_begin(1);
    static weft_item items[RECORDS];
    for (int kind = 0; kind < KINDS; kind++) {
        for (int i = 0; i < RECORDS; i++) {
            items[i] = kinds[kind];
            items[i].as.box.nx = 1 + i % 11;
        }
        script_submit(stream, 0, &nothing, items, RECORDS);
        trace_wait_on(stream, 0, items, RECORDS);
        trace_resume(stream, 0);
    }
    for (uint64_t i = 0; i < RECORDS; i++) trace_pass(stream, i << 20, TRACE_CALL_DRAIN);
    struct trace *trace = script_finish();
    ck_assert_uint_eq(array_count(trace->steps), 2 * KINDS + RECORDS);
    ck_assert_uint_eq(array_count(trace->accesses), 2UL * KINDS * RECORDS);
    ck_assert_uint_eq(array_count(trace->regions), 11UL * KINDS);
}
END_TEST

START_TEST(waits_have_their_kinds_and_gaps)
{
    double *x = grid[0][0];
    weft_task(&nothing, weft_reduce(x, 1, &weft_sum_f64));
    weft_drain();
    weft_scope_begin();
    g_usleep(2000);
    weft_release(x, 1, NULL);
    weft_wait_on(weft_in(x, 2));
    weft_scope_end();
    struct trace *trace = fixture_finish();
    static const uint8_t calls[] = {TRACE_CALL_SUBMIT,      TRACE_CALL_DRAIN,  TRACE_CALL_SUBMIT,
                                    TRACE_CALL_SCOPE_BEGIN, TRACE_CALL_SUBMIT, TRACE_CALL_WAIT_ON,
                                    TRACE_CALL_SCOPE_END,   TRACE_CALL_WAIT};
    ck_assert_uint_eq(array_count(trace->steps), COUNT_OF(calls));
    for (int i = 0; i < COUNT_OF(calls); i++) ck_assert_int_eq(array_at(trace->steps, i).call, calls[i]);
    ck_assert_int_eq(array_at(trace->steps, 2).flags, TRACE_TASK_COMBINES);
    ck_assert_int_eq(array_at(trace->steps, 4).flags, TRACE_TASK_RELEASES);
    ck_assert_int_ge(array_at(trace->steps, 4).gap, 1000000);
    ck_assert_uint_eq(region_of(trace, &array_at(trace->steps, 5), 0)->box.run, 16);
}
END_TEST

START_TEST(a_device_has_transfers_around_its_tasks)
{
    enum { N = 1 << 16, BLOCKS = 6 };
    static int x[BLOCKS][N];
    static weft_kernel bump = {.name = "bump",
                               .opencl = "kernel void bump(global int *x) { x[get_global_id(0)]++; }"};
    setenv("WEFT_DEVICE_MEMORY", "1M", 1);
    for (int i = 0; i < BLOCKS; i++) weft_task(&bump, weft_inout(x[i], N), weft_grid(N), weft_on_device(0));
    struct trace *trace = fixture_finish();
    ck_assert_int_eq(x[BLOCKS - 1][N - 1], 1);
    assert_consistent(trace);
    ck_assert_str_ne(array_at(trace->devices, 0).name, "");
    ck_assert_uint_gt(array_count(trace->evictions), 0);

    uint64_t bytes[TRACE_ENGINES] = {0};
    array_each (transfer, trace->transfers) {
        const struct trace_step *task =
            task_named(trace, "bump", (int)((transfer->address - (uintptr_t)x) / sizeof *x));
        ck_assert_int_eq(array_at(trace->lanes, task->lane).kind, TRACE_LANE_DEVICE);
        ck_assert_int_eq(task->reason, WEFT_REASON_ONLY_PLACE);
        bytes[transfer->engine] += transfer->bytes;
        if (transfer->engine == TRACE_UPLOADS) {
            ck_assert_uint_eq(transfer->task, step_index(trace, task));
            ck_assert_int_le(transfer->end, task->start);
        } else {
            ck_assert_int_ge(transfer->start, task->end);
        }
    }
    ck_assert(bytes[TRACE_UPLOADS] == sizeof x && bytes[TRACE_DOWNLOADS] == sizeof x);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("contents");
    TCase *tests = suite_add_traced_case(suite, "workers");
    tcase_add_test(tests, a_task_keeps_its_site_accesses_and_options);
    tcase_add_loop_test(tests, every_nested_task_has_its_parent, 1, 3);
    tcase_add_test(tests, several_threads_fill_many_buffers);
    tcase_add_test(tests, more_sites_than_slots);
    tcase_add_test(tests, no_record_is_lost_when_a_buffer_fills);
    tcase_add_test(tests, waits_have_their_kinds_and_gaps);
    tcase_add_test(suite_add_traced_case(suite, "devices"), a_device_has_transfers_around_its_tasks);
    return suite;
}
