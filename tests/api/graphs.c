/* Recorded graphs. The property test compares random ones with the sequential program. */
#include "fixture.h"

#include <fenv.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <weft/deferred.h>

/* Enough repetitions for the kernels to be timed, and the graph planned. */
enum { MANY = 3000 };

static weft_graph *recording_end(void)
{
    weft_graph *graph = weft_graph_end();
    ck_assert_msg(graph, "%s", weft_error());
    return graph;
}

static weft_graph *record_add(long *x, long value)
{
    assert_ok(weft_graph_begin());
    submit_add(x, value);
    return recording_end();
}

/* ---- Meaning ---- */

START_TEST(nothing_runs_until_the_graph_does)
{
    runtime_start(worker_counts[_i]);
    long x = 0;
    for (int i = 0; i < MANY; i++) submit_add(&x, 0);
    assert_ok(weft_wait());
    weft_graph *graph = record_add(&x, 2);
    assert_ok(weft_graph_run(graph, 0));
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 0);
    assert_ok(weft_graph_run(graph, MANY));
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 2L * MANY);
    weft_graph_free(graph);
    weft_graph_free(NULL);
}
END_TEST

START_TEST(an_empty_graph_runs)
{
    assert_ok(weft_graph_begin());
    weft_graph *graph = recording_end();
    assert_ok(weft_graph_run(graph, SIZE_MAX));
    weft_graph_free(graph);
    assert_ok(weft_wait());
}
END_TEST

struct terms {
    long at[40];
};

static void spend_cpu(void *const *arg)
{
    struct terms *terms = arg[1];
    weft_arg(arg, 0, long) += terms->at[39]++ + weft_arg(arg, 2, long)++;
}

START_TEST(each_repetition_gets_the_recorded_values)
{
    runtime_start(worker_counts[_i]);
    static weft_kernel spend = {.name = "spend", .cpu = spend_cpu};
    struct terms terms = {.at[39] = 5};
    long x = 0, term = 2;
    assert_ok(weft_graph_begin());
    assert_ok(weft_task(&spend, weft_inout(&x, 1), weft_value(terms), weft_value(term)));
    weft_graph *graph = recording_end();
    memset(&terms, 0, sizeof terms);
    assert_ok(weft_graph_run(graph, MANY));
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 7L * MANY);
    weft_graph_free(graph);
}
END_TEST

START_TEST(a_run_is_ordered_by_its_bytes_alone)
{
    runtime_start(3);
    long x = 0, before = -1, after = 0, other = 0;
    gate held = {0};
    weft_graph *graph = record_add(&x, 1), *other_graph = record_add(&other, 1);
    gate_hold(&held, weft_inout(&x, 1));
    submit_copy(&before, &x);
    /* So many submissions would fill any window. */
    assert_ok(weft_graph_run(graph, 200000));
    submit_copy(&after, &x);
    assert_ok(weft_graph_run(other_graph, 5));
    weft_graph_free(graph);
    weft_graph_free(other_graph);
    assert_ok(weft_wait_on(weft_in(&other, 1)));
    ck_assert_int_eq(other, 5);
    gate_open(&held);
    assert_ok(weft_wait());
    ck_assert_int_eq(before, 0);
    ck_assert_int_eq(after, 200000);
}
END_TEST

static void lag_cpu(void *const *arg)
{
    latch_await(weft_arg(arg, 1, latch *), 3);
}

START_TEST(repetitions_overlap)
{
    runtime_start(3);
    static weft_kernel lag = {.name = "lag", .cpu = lag_cpu};
    long slow = 0, quick = 0;
    latch raised = {0}, *where = &raised;
    assert_ok(weft_graph_begin());
    assert_ok(weft_task(&lag, weft_inout(&slow, 1), weft_value(where)));
    submit_raise(&raised, weft_inout(&quick, 1));
    weft_graph *graph = recording_end();
    assert_ok(weft_graph_run(graph, 3));
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&raised), 3);
    weft_graph_free(graph);
}
END_TEST

START_TEST(memory_does_not_grow_with_repetitions)
{
    runtime_start(worker_counts[_i]);
    enum { CELLS = 8, MOST_GROWTH = 4 << 20 };
    long cells[CELLS] = {0};
    assert_ok(weft_graph_begin());
    for (int i = 0; i < CELLS; i++) submit_add(&cells[i], 1);
    weft_graph *graph = recording_end();
    size_t bytes[2];
    for (size_t i = 0, times = MANY; i < 2; i++, times *= SANITIZED ? 2 : 100) {
        assert_ok(weft_graph_run(graph, times));
        assert_ok(weft_wait_on(weft_in(cells, CELLS)));
        bytes[i] = mallinfo2().uordblks + mallinfo2().hblkhd;
    }
    ck_assert_uint_lt(bytes[1], bytes[0] + MOST_GROWTH);
    weft_graph_free(graph);
    assert_ok(weft_wait());
}
END_TEST

START_TEST(a_recording_may_run_a_graph)
{
    runtime_start(worker_counts[_i]);
    long x = 0, copy = 0;
    weft_graph *inner = record_add(&x, 1);
    assert_ok(weft_graph_begin());
    assert_ok(weft_graph_run(inner, 3));
    submit_copy(&copy, &x);
    weft_graph *outer = recording_end();
    weft_graph_free(inner);
    assert_ok(weft_graph_run(outer, MANY));
    weft_graph_free(outer);
    assert_ok(weft_wait());
    ck_assert_int_eq(copy, 3L * MANY);
}
END_TEST

static void recorder_cpu(void *const *arg)
{
    weft_graph *graph = record_add(arg[0], 1);
    assert_ok(weft_graph_run(graph, 100));
    weft_graph_free(graph);
}

START_TEST(a_recorded_task_may_record)
{
    runtime_start(worker_counts[_i]);
    static weft_kernel recorder = {.name = "recorder", .cpu = recorder_cpu};
    long x[2] = {0};
    assert_ok(weft_graph_begin());
    for (int i = 0; i < 2; i++) assert_ok(weft_task(&recorder, weft_inout(&x[i], 1)));
    weft_graph *graph = recording_end();
    assert_ok(weft_graph_run(graph, 50));
    weft_graph_free(graph);
    assert_ok(weft_wait());
    ck_assert(x[0] == 5000 && x[1] == 5000);
}
END_TEST

static void *add_and_wait(void *x)
{
    submit_add(x, 1);
    assert_ok(weft_wait_on(weft_in((long *)x, 1)));
    return NULL;
}

START_TEST(other_threads_go_on_while_one_records)
{
    runtime_start(worker_counts[_i]);
    long x = 0, y = 0;
    assert_ok(weft_graph_begin());
    submit_add(&x, 1);
    thread_join(thread_start(add_and_wait, &y));
    submit_add(&x, 1);
    weft_graph *graph = recording_end();
    ck_assert(x == 0 && y == 1);
    assert_ok(weft_graph_run(graph, 1));
    weft_graph_free(graph);
    assert_ok(weft_wait());
    ck_assert(x == 2 && y == 1);
}
END_TEST

START_TEST(a_graph_outlives_the_runtime)
{
    long x = 0;
    weft_graph *graph = NULL;
    for (int i = 0; i < COUNT_OF(worker_counts); i++) {
        runtime_start(worker_counts[COUNT_OF(worker_counts) - 1 - i]);
        if (!graph) graph = record_add(&x, 1);
        assert_ok(weft_graph_run(graph, MANY));
        assert_ok(weft_shutdown());
    }
    weft_graph_free(graph);
    ck_assert_int_eq(x, (long)MANY * COUNT_OF(worker_counts));
}
END_TEST

static void count_upward_cpu(void *const *arg)
{
    weft_arg(arg, 0, long) += fegetround() == FE_UPWARD;
}

START_TEST(tasks_round_as_the_caller_of_the_run_does)
{
    runtime_start(worker_counts[_i]);
    static weft_kernel count_upward = {.name = "count_upward", .cpu = count_upward_cpu};
    long count = 0;
    assert_ok(weft_graph_begin());
    assert_ok(weft_task(&count_upward, weft_inout(&count, 1)));
    weft_graph *graph = recording_end();
    for (int i = 0; i < 4; i++) {
        fesetround(i % 2 ? FE_UPWARD : FE_TONEAREST);
        assert_ok(weft_graph_run(graph, MANY));
    }
    fesetround(FE_TONEAREST);
    weft_graph_free(graph);
    assert_ok(weft_wait());
    ck_assert_int_eq(count, 2L * MANY);
}
END_TEST

/* The map x -> scale x + offset. Composing these is associative, and shows any change of order. */
typedef struct affine {
    uint32_t scale, offset;
} affine;

static void compose(void *into, const void *from, size_t count)
{
    const affine *then = from;
    for (affine *map = into; count--; map++, then++)
        *map = (affine){map->scale * then->scale, map->offset * then->scale + then->offset};
}

static const affine identity = {1, 0};
static const weft_reducer composition = {"compose", sizeof identity, &identity, compose, WEFT_TYPE_OTHER};

static void compose_cpu(void *const *arg)
{
    for (int i = 0; i < 2; i++) compose((affine *)arg[0] + i, arg[1], 1);
}

static weft_kernel member = {.name = "compose", .cpu = compose_cpu};

static void delegate_cpu(void *const *arg)
{
    assert_ok(weft_task(&member, weft_reduce(weft_arg(arg, 2, affine *), 2, &composition),
                        weft_value(weft_arg(arg, 1, affine))));
}

static void runtime_start_shuffled(int workers)
{
    assert_ok(weft_init(&(weft_config){.workers = workers, .devices = "none", .sched = SHUFFLER}));
}

/* Each target overlaps the next, so no edge by bytes keeps the first members from their next repetition.
 * Every third member leaves its part to a child. */
START_TEST(small_reductions_keep_their_order_in_any_plan)
{
    enum { TARGETS = 5, MEMBERS = 40, TIMES = 200 };
    static weft_kernel delegate = {.name = "delegate", .cpu = delegate_cpu};
    runtime_start_shuffled(worker_counts[_i]);
    for (uint32_t members = 1; members <= MEMBERS; members *= MEMBERS) {
        affine maps[TARGETS + 1], expected[TARGETS + 1];
        for (int i = 0; i <= TARGETS; i++) maps[i] = expected[i] = identity;
        assert_ok(weft_graph_begin());
        for (uint32_t i = 0; i < TARGETS * members; i++) {
            affine map = {2 * i + 3, i}, *target = &maps[i / members];
            assert_ok(weft_task(i % 3 == 2 ? &delegate : &member, weft_reduce(target, 2, &composition),
                                weft_value(map), weft_value((uintptr_t)target)));
        }
        weft_graph *graph = recording_end();
        assert_ok(weft_graph_run(graph, TIMES));
        weft_graph_free(graph);
        assert_ok(weft_wait());
        for (int left = TIMES; left; left--)
            for (uint32_t i = 0; i < TARGETS * members; i++)
                compose_cpu((void *[]){&expected[i / members], &(affine){2 * i + 3, i}});
        ck_assert_mem_eq(maps, expected, sizeof maps);
    }
}
END_TEST

static void run_graph_cpu(void *const *arg)
{
    for (int i = 0; i < 20; i++) assert_ok(weft_graph_run(weft_arg(arg, 0, weft_graph *), 10));
}

START_TEST(tasks_run_one_graph_at_the_same_time)
{
    enum { PARENTS = 8 };
    static weft_kernel run_graph = {.name = "run_graph", .cpu = run_graph_cpu};
    runtime_start_shuffled(worker_counts[_i]);
    long input = 0;
    latch runs = {0};
    assert_ok(weft_graph_begin());
    for (int i = 0; i < 3; i++) submit_raise(&runs, weft_in(&input, 1));
    weft_graph *graph = recording_end();
    for (int i = 0; i < PARENTS; i++)
        assert_ok(weft_task(&run_graph, weft_value((uintptr_t)graph), weft_in(&input, 1)));
    assert_ok(weft_wait());
    weft_graph_free(graph);
    ck_assert_int_eq(latch_count(&runs), PARENTS * 20L * 10 * 3);
}
END_TEST

enum { FORKED_CELLS = 4096 };

static struct {
    weft_graph *graph;
    long cells[FORKED_CELLS];
    latch looks;
    atomic_bool is_over;
} forking;

/* Each wait looks at all the graph's cells, and needs none. */
static void *wait_between_cells(void *unused)
{
    while (!forking.is_over) {
        weft_wait_on(weft_in2d(forking.cells + 1, 1, FORKED_CELLS / 2, 2));
        latch_raise(&forking.looks);
    }
    return unused;
}

static void run_in_child(void)
{
    assert_fails(weft_wait(), WEFT_ESYSTEM, "forked with work outstanding");
    assert_ok(weft_graph_run(forking.graph, 2));
    submit_add(forking.cells, 1);
    assert_ok(weft_wait());
    ck_assert_int_eq(forking.cells[0], 3);
    child_exit(EXIT_SUCCESS);
}

START_TEST(a_forked_child_runs_a_graph_that_another_thread_was_using)
{
    runtime_start(2);
    gate held = {0};
    assert_ok(weft_graph_begin());
    for (int i = 0; i < FORKED_CELLS; i += 2) submit_add(&forking.cells[i], 1);
    forking.graph = recording_end();
    gate_hold(&held, weft_inout(forking.cells, 1));
    assert_ok(weft_graph_run(forking.graph, 1));
    pthread_t thread = thread_start(wait_between_cells, NULL);
    latch_await(&forking.looks, 2);
    for (int i = 0; i < 3; i++) child_expect(run_in_child, EXIT_SUCCESS);
    forking.is_over = true;
    thread_join(thread);
    gate_open(&held);
    weft_graph_free(forking.graph);
    assert_ok(weft_wait());
}
END_TEST

/* ---- Failure ---- */

enum ending { BY_FAILING, BY_EXITING, BY_JUMPING };
static jmp_buf outside;

static void count_to_cpu(void *const *arg)
{
    if (++weft_arg(arg, 0, long) != MANY) return;
    enum ending ending = weft_arg(arg, 1, int);
    if (ending == BY_EXITING) pthread_exit(NULL);
    if (ending == BY_JUMPING) longjmp(outside, 1);
    weft_fail("it has got to %d", MANY);
}

struct counting {
    long count, copy, unrelated;
};

static weft_graph *record_counting(struct counting *state, int ending)
{
    static weft_kernel count_to = {.name = "count_to", .cpu = count_to_cpu};
    assert_ok(weft_graph_begin());
    assert_ok(weft_task(&count_to, weft_inout(&state->count, 1), weft_value(ending)));
    submit_copy(&state->copy, &state->count);
    submit_add(&state->unrelated, 1);
    return recording_end();
}

START_TEST(a_failure_skips_only_what_depends_on_it)
{
    runtime_start(worker_counts[_i]);
    struct counting state = {0};
    weft_graph *graph = record_counting(&state, BY_FAILING);
    assert_ok(weft_graph_run(graph, (size_t)2 * MANY));
    assert_ok(weft_graph_run(graph, 5));
    assert_ok(weft_wait_on(weft_in(&state.unrelated, 1)));
    assert_fails(weft_wait_on(weft_in(&state.copy, 1)), WEFT_ETASK, "it has got to 3000");
    assert_fails(weft_wait(), WEFT_ETASK, "kernel \"count_to\" submitted at " __FILE__);
    ck_assert(state.count == MANY && state.copy == MANY - 1 && state.unrelated == 2L * MANY + 5);

    assert_ok(weft_graph_run(graph, 5));
    assert_ok(weft_wait());
    ck_assert_int_eq(state.copy, MANY + 5);
    weft_graph_free(graph);
}
END_TEST

START_TEST(a_task_that_jumps_out_fails_its_run)
{
    runtime_start(1);
    static struct counting state;
    static weft_graph *graph;
    graph = record_counting(&state, BY_JUMPING);
    if (setjmp(outside) == 0) {
        weft_graph_run(graph, (size_t)2 * MANY);
        weft_wait();
        ck_abort_msg("there was no jump");
    }
    assert_fails(weft_wait(), WEFT_ETASK, "longjmp");
    ck_assert_int_eq(state.copy, MANY - 1);
    assert_ok(weft_graph_run(graph, 5));
    assert_ok(weft_wait());
    ck_assert_int_eq(state.copy, MANY + 5);
    weft_graph_free(graph);
}
END_TEST

START_TEST(a_task_that_ends_its_thread_fails_alone)
{
    runtime_start(worker_counts[_i]);
    struct counting state = {0};
    weft_graph *graph = record_counting(&state, BY_EXITING);
    assert_ok(weft_graph_run(graph, (size_t)2 * MANY));
    assert_fails(weft_wait(), WEFT_ETASK, "kernel \"count_to\"");
    ck_assert(state.copy == MANY - 1 && state.unrelated == 2L * MANY);
    weft_graph_free(graph);
}
END_TEST

/* ---- Misuse ---- */

static long misused;

static int call_wait_on(void)
{
    return weft_wait_on(weft_in(&misused, 1));
}

static int call_release(void)
{
    return weft_release(&misused, 1, NULL);
}

static int call_submit_deferred(void)
{
    static weft_deferred task;
    return weft_submit_deferred(&nothing, &task, NULL, 0);
}

static int call_with_null(void)
{
    return weft_task(&nothing, weft_out((long *)NULL, 1));
}

static int call_run_null(void)
{
    return weft_graph_run(NULL, 1);
}

static const struct {
    int (*call)(void);
    const char *cause;
} misuses[] = {
    {weft_wait, "a wait cannot come between weft_graph_begin and weft_graph_end"},
    {call_wait_on, "a wait cannot come between"},
    {weft_drain, "a wait cannot come between"},
    {weft_scope_begin, "a scope cannot come between"},
    {weft_scope_end, "a wait cannot come between"},
    {call_release, "weft_release cannot come between"},
    {weft_shutdown, "weft_shutdown cannot come between"},
    {weft_graph_begin, "another weft_graph_begin cannot come between"},
    {call_submit_deferred, "weft_submit_deferred, unlike weft_record_call, cannot come between"},
    {call_with_null, "null pointer"},
    {call_run_null, "the graph is a null pointer"},
};

static void misuse_cpu(void *const *arg)
{
    int which = weft_arg(arg, 0, int);
    assert_ok(weft_graph_begin());
    submit_add(&misused, 1);
    assert_fails(misuses[which].call(), WEFT_EINVAL, misuses[which].cause);
    submit_add(&misused, 1);
    ck_assert_ptr_null(weft_graph_end());
    assert_contains(weft_error(), misuses[which].cause);
    assert_ok(weft_wait());
}

START_TEST(a_refusal_spoils_the_recording_and_nothing_else)
{
    runtime_start(2);
    static weft_kernel misuse = {.name = "misuse", .cpu = misuse_cpu};
    misuse_cpu((void *[]){&_i});
    assert_ok(weft_task(&misuse, weft_value(_i), weft_inout(&misused, 1)));
    assert_ok(weft_wait());
    ck_assert_int_eq(misused, 0);
}
END_TEST

START_TEST(calls_without_a_graph_fail_the_next_wait)
{
    runtime_start(1);
    ck_assert_ptr_null(weft_graph_end());
    assert_fails(weft_wait(), WEFT_EINVAL, "weft_graph_end has no matching weft_graph_begin");
    assert_fails(weft_graph_run(NULL, 1), WEFT_EINVAL, "the graph is a null pointer");
    assert_fails(weft_wait(), WEFT_EINVAL, "the graph is a null pointer");
}
END_TEST

START_TEST(the_end_of_a_recording_says_why_the_runtime_did_not_start)
{
    setenv("WEFT_SCHED", "no-such-policy", 1);
    ck_assert_int_ne(weft_graph_begin(), 0);
    ck_assert_ptr_null(weft_graph_end());
    assert_contains(weft_error(), "no-such-policy");
}
END_TEST

static void *begin_only(void *unused)
{
    assert_ok(weft_graph_begin());
    submit_add(&misused, 1);
    return unused;
}

static void begin_only_cpu(void *const *arg)
{
    (void)arg;
    begin_only(NULL);
}

START_TEST(a_recording_that_is_left_open_is_reported)
{
    runtime_start(worker_counts[_i]);
    static weft_kernel forgetful = {.name = "forgetful", .cpu = begin_only_cpu};
    assert_ok(weft_task(&forgetful, weft_inout(&misused, 1)));
    assert_fails(weft_wait(), WEFT_EINVAL, "a task ended after weft_graph_begin, with no weft_graph_end");
    thread_join(thread_start(begin_only, NULL));
    assert_fails(weft_wait(), WEFT_EINVAL, "a thread ended after weft_graph_begin");
    ck_assert_int_eq(misused, 0);
}
END_TEST

static void exit_while_recording(void)
{
    begin_only(NULL);
}

START_TEST(an_exit_reports_an_open_recording)
{
    capture_begin();
    child_expect(exit_while_recording, 0);
    assert_contains(capture_end(), "exiting after weft_graph_begin");
}
END_TEST

static struct {
    weft_graph *graph;
    long levels;
} descent;

static void descend_cpu(void *const *arg)
{
    (void)arg;
    if (descent.levels && descent.levels++ < 20000) weft_graph_run(descent.graph, 1);
}

START_TEST(a_graph_that_runs_itself_meets_the_limit_on_nesting)
{
    static weft_kernel descend = {.name = "descend", .cpu = descend_cpu};
    runtime_start(1);
    assert_ok(weft_graph_begin());
    assert_ok(weft_task(&descend, weft_inout(&descent.levels, 1)));
    descent.graph = recording_end();
    assert_ok(weft_graph_run(descent.graph, MANY));
    assert_ok(weft_wait());
    descent.levels = 1;
    assert_ok(weft_graph_run(descent.graph, 1));
    assert_fails(weft_wait(), WEFT_ELIMIT, "tasks nest more than 16384 deep");
    ck_assert_int_gt(descent.levels, 16000);
    weft_graph_free(descent.graph);
}
END_TEST

START_TEST(a_graph_past_the_limit_is_refused_at_once)
{
    runtime_start(1);
    weft_graph *inner = record_add(&misused, 1);
    assert_ok(weft_graph_begin());
    assert_fails(weft_graph_run(inner, SIZE_MAX), WEFT_ELIMIT, "at most 16777216 submissions");
    ck_assert_ptr_null(weft_graph_end());
    weft_graph_free(inner);
}
END_TEST

/* ---- Libraries ---- */

static int add_later(const void *data)
{
    submit_add(&misused, *(const long *)data);
    return 0;
}

static int count_run(void *counts)
{
    return ++((int *)counts)[0] == 3 ? weft_refuse(NULL, 0, WEFT_EINVAL, "twice is enough") : 0;
}

static void count_free(void *counts)
{
    ((int *)counts)[1]++;
}

START_TEST(a_library_records_calls_objects_and_temporaries)
{
    runtime_start(worker_counts[_i]);
    long term = 3, copy = 0, *temporary = malloc(sizeof *temporary);
    int counts[2] = {0};
    ck_assert_uint_eq(weft_recording(), 0);
    assert_ok(weft_graph_begin());
    ck_assert_uint_ne(weft_recording(), 0);
    assert_ok(weft_record_call(add_later, &term, sizeof term, NULL, 0));
    assert_ok(weft_record_object(counts, count_run, count_free));
    submit_copy(temporary, &misused);
    submit_copy(&copy, temporary);
    assert_ok(weft_release_temporary(weft_in(temporary, 1), free, weft_here()));
    weft_graph *graph = recording_end();
    term = 0;
    assert_ok(weft_graph_run(graph, 2));
    assert_ok(weft_graph_run(graph, 5));
    assert_fails(weft_graph_run(graph, 1), WEFT_EINVAL, "twice is enough");
    weft_graph_free(graph);
    assert_fails(weft_wait(), WEFT_EINVAL, "twice is enough");
    ck_assert(copy == 21 && counts[0] == 3 && counts[1] == 1);
    assert_fails(weft_record_call(add_later, &term, sizeof term, NULL, 0), WEFT_EINVAL, "no graph");
}
END_TEST

static void free_graph_cpu(void *const *arg)
{
    gate_pass(weft_arg(arg, 0, gate *));
    weft_graph_free(weft_arg(arg, 1, weft_graph *));
}

static void mark_released(void *temporary)
{
    *(long *)temporary = -1;
}

/* The task that frees the graph comes before the run's tasks, and knows nothing of them. With a call in the
 * graph, the caller of the run submits those itself. */
START_TEST(temporaries_outlast_a_run_whoever_frees_the_graph)
{
    static weft_kernel free_graph = {.name = "free_graph", .cpu = free_graph_cpu};
    runtime_start(2);
    long x = 7, copy = 0, temporary = 0;
    gate held = {0};
    assert_ok(weft_graph_begin());
    if (_i) assert_ok(weft_record_call(add_later, &x, sizeof x, NULL, 0));
    submit_copy(&temporary, &x);
    submit_copy(&copy, &temporary);
    assert_ok(weft_release_temporary(weft_in(&temporary, 1), mark_released, weft_here()));
    weft_graph *graph = recording_end();
    assert_ok(weft_task(&free_graph, weft_value((uintptr_t)&held), weft_value((uintptr_t)graph),
                        weft_inout(&x, 1), weft_priority(1)));
    assert_ok(weft_graph_run(graph, 2));
    gate_open(&held);
    assert_ok(weft_wait());
    ck_assert(copy == 7 && temporary == -1);
}
END_TEST

/* Each graph is a run of the one before, which is then freed. */
START_TEST(a_graph_keeps_only_the_temporaries_of_those_that_it_ran)
{
    enum { LINKS = 2000, MOST_GROWTH = 1 << 20 };
    runtime_start(2);
    long x = 7, copy = 0, temporary = 0;
    assert_ok(weft_graph_begin());
    submit_copy(&temporary, &x);
    submit_copy(&copy, &temporary);
    assert_ok(weft_release_temporary(weft_in(&temporary, 1), mark_released, weft_here()));
    weft_graph *graph = recording_end();
    size_t bytes = mallinfo2().uordblks;
    for (int i = 0; i < LINKS; i++) {
        weft_graph *inner = graph;
        weft_graph_begin();
        weft_graph_run(inner, 0);
        weft_graph_run(inner, 1);
        graph = recording_end();
        weft_graph_free(inner);
    }
    ck_assert_uint_lt(mallinfo2().uordblks, bytes + MOST_GROWTH);
    ck_assert_int_eq(temporary, 0);
    assert_ok(weft_graph_run(graph, 1));
    weft_graph_free(graph);
    assert_ok(weft_wait());
    ck_assert(copy == 7 && temporary == -1);
}
END_TEST

/* A call that is made again has a new temporary, and so no poison from the time before. */
START_TEST(a_run_leaves_no_poison_on_its_temporaries)
{
    runtime_start(2);
    long x = 0, copy = 0, temporary = 0;
    assert_ok(weft_graph_begin());
    if (_i) assert_ok(weft_record_call(add_later, &x, sizeof x, NULL, 0));
    assert_ok(weft_task(&nothing, weft_inout(&temporary, 1), weft_in(&x, 1)));
    submit_copy(&copy, &temporary);
    assert_ok(weft_release_temporary(weft_in(&temporary, 1), mark_released, weft_here()));
    weft_graph *graph = recording_end();
    assert_ok(weft_task(&unlucky, weft_out(&x, 1)));
    assert_ok(weft_graph_run(graph, 1));
    submit_set(&x, 1);
    assert_ok(weft_graph_run(graph, 1));
    assert_ok(weft_wait_on(weft_in(&copy, 1)));
    weft_graph_free(graph);
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
}
END_TEST

/* Each receive ends only after the send that is submitted behind it. */
static struct {
    weft_deferred receives[MANY];
    atomic_int started, sent;
    int ended;
} post;

static int post_poll(void)
{
    if (post.ended == post.started || post.ended == post.sent) return 0;
    weft_complete(&post.receives[post.ended++], NULL);
    return 1;
}

static void receive_start(weft_deferred *task, const char *failure)
{
    (void)task, (void)failure;
    post.started++;
}

static void receiver_cpu(void *const *arg)
{
    static weft_poller poller = {.poll = post_poll};
    weft_deferred *receive = &post.receives[weft_arg(arg, 0, long)++];
    *receive = (weft_deferred){.start = receive_start, .poller = &poller};
    assert_ok(weft_submit_deferred(&nothing, receive, NULL, 0));
}

static void sender_cpu(void *const *arg)
{
    (void)arg;
    post.sent++;
}

START_TEST(tasks_that_submit_deferred_ones_hold_up_no_others)
{
    runtime_start(worker_counts[_i]);
    static weft_kernel receiver = {.name = "receiver", .cpu = receiver_cpu},
                       sender = {.name = "sender", .cpu = sender_cpu};
    long received = 0, copy = 0, outgoing = 0;
    assert_ok(weft_graph_begin());
    assert_ok(weft_task(&receiver, weft_inout(&received, 1)));
    submit_copy(&copy, &received);
    submit_add(&outgoing, 1);
    weft_graph *graph = recording_end();
    post.sent = 1;
    assert_ok(weft_graph_run(graph, 1));
    assert_ok(weft_wait());
    for (int i = 1; i < 100; i++) {
        assert_ok(weft_graph_run(graph, 1));
        assert_ok(weft_task(&sender, weft_in(&outgoing, 1)));
    }
    weft_graph_free(graph);
    assert_ok(weft_wait());
    ck_assert_int_eq(copy, 100);
}
END_TEST

/* As a whole, the run would follow the receiver, which waits for the run's sender. */
START_TEST(an_expected_deferred_task_may_wait_for_part_of_a_later_run)
{
    weft_expect_deferred();
    runtime_start(worker_counts[_i]);
    static weft_kernel receiver = {.name = "receiver", .cpu = receiver_cpu},
                       sender = {.name = "sender", .cpu = sender_cpu};
    long received = 0, copy = 0;
    assert_ok(weft_graph_begin());
    submit_copy(&copy, &received);
    assert_ok(weft_task(&sender, weft_priority(-1)));
    weft_graph *graph = recording_end();
    assert_ok(weft_task(&receiver, weft_inout(&received, 1), weft_priority(-1)));
    assert_ok(weft_graph_run(graph, 1));
    weft_graph_free(graph);
    assert_ok(weft_wait());
    ck_assert_int_eq(copy, 1);
}
END_TEST

/* The run comes first, and must give the only worker back. */
START_TEST(the_first_deferred_task_may_wait_for_one_beside_its_run)
{
    runtime_start(1);
    static weft_kernel receiver = {.name = "receiver", .cpu = receiver_cpu},
                       sender = {.name = "sender", .cpu = sender_cpu};
    long received = 0, copy = 0, temporary = 0;
    assert_ok(weft_graph_begin());
    assert_ok(weft_task(&receiver, weft_inout(&received, 1)));
    submit_copy(&temporary, &received);
    submit_copy(&copy, &temporary);
    assert_ok(weft_release_temporary(weft_in(&temporary, 1), mark_released, weft_here()));
    weft_graph *graph = recording_end();
    assert_ok(weft_task(&sender, weft_priority(-1)));
    assert_ok(weft_graph_run(graph, 1));
    weft_graph_free(graph);
    assert_ok(weft_wait());
    ck_assert(copy == 1 && temporary == -1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graphs");
    TCase *meaning = suite_add_case(suite, "meaning");
    add_test_by_workers(meaning, nothing_runs_until_the_graph_does);
    tcase_add_test(meaning, an_empty_graph_runs);
    add_test_by_workers(meaning, each_repetition_gets_the_recorded_values);
    tcase_add_test(meaning, a_run_is_ordered_by_its_bytes_alone);
    tcase_add_test(meaning, repetitions_overlap);
    add_test_by_workers(meaning, memory_does_not_grow_with_repetitions);
    add_test_by_workers(meaning, a_recording_may_run_a_graph);
    add_test_by_workers(meaning, a_recorded_task_may_record);
    add_test_by_workers(meaning, other_threads_go_on_while_one_records);
    tcase_add_test(meaning, a_graph_outlives_the_runtime);
    add_test_by_workers(meaning, tasks_round_as_the_caller_of_the_run_does);
    add_test_by_workers(meaning, small_reductions_keep_their_order_in_any_plan);
    add_test_by_workers(meaning, tasks_run_one_graph_at_the_same_time);
    /* Neither sanitizer can fork while another thread is busy. */
    if (!SANITIZED) tcase_add_test(meaning, a_forked_child_runs_a_graph_that_another_thread_was_using);

    TCase *failure = suite_add_case(suite, "failure");
    add_test_by_workers(failure, a_failure_skips_only_what_depends_on_it);
    tcase_add_test(failure, a_task_that_jumps_out_fails_its_run);
    add_test_by_workers(failure, a_task_that_ends_its_thread_fails_alone);

    TCase *misuse = suite_add_case(suite, "misuse");
    tcase_add_loop_test(misuse, a_refusal_spoils_the_recording_and_nothing_else, 0, COUNT_OF(misuses));
    tcase_add_test(misuse, calls_without_a_graph_fail_the_next_wait);
    tcase_add_test(misuse, the_end_of_a_recording_says_why_the_runtime_did_not_start);
    tcase_add_test(misuse, an_exit_reports_an_open_recording);
    add_test_by_workers(misuse, a_recording_that_is_left_open_is_reported);
    tcase_add_test(misuse, a_graph_past_the_limit_is_refused_at_once);

    TCase *deep = suite_add_case(suite, "deep");
    tcase_set_tags(deep, "beyond-tsan"); /* it copies the whole call stack at each allocation */
    tcase_add_test(deep, a_graph_that_runs_itself_meets_the_limit_on_nesting);

    TCase *libraries = suite_add_case(suite, "libraries");
    add_test_by_workers(libraries, a_library_records_calls_objects_and_temporaries);
    tcase_add_loop_test(libraries, temporaries_outlast_a_run_whoever_frees_the_graph, 0, 2);
    tcase_add_test(libraries, a_graph_keeps_only_the_temporaries_of_those_that_it_ran);
    tcase_add_loop_test(libraries, a_run_leaves_no_poison_on_its_temporaries, 0, 2);
    add_test_by_workers(libraries, tasks_that_submit_deferred_ones_hold_up_no_others);
    tcase_add_test(libraries, the_first_deferred_task_may_wait_for_one_beside_its_run);
    add_test_by_workers(libraries, an_expected_deferred_task_may_wait_for_part_of_a_later_run);
    return suite;
}
