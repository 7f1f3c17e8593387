/* What arrays promise beyond the right answer, on any number of ranks. */
#include <require.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <weft/arrays.h>
#include <weft/transport.h>

static atomic_int runs;

static void count_cpu(void *const *arg)
{
    (void)arg;
    runs++;
}

static weft_kernel count = {.name = "count", .cpu = count_cpu};

static int runs_take(void)
{
    require_ok(weft_wait());
    return atomic_exchange(&runs, 0);
}

static void tasks_run_on_the_owner_of_what_they_write(void)
{
    weft_array *a =
        weft_array_create(&(weft_layout){.element = 8, .size = {7}, .piece = {1}, .spread = WEFT_CYCLIC});
    weft_array *all = weft_array_create(&(weft_layout){.element = 8, .size = {7}, .spread = WEFT_REPLICATED});
    for (int i = 0; i < 7; i++) {
        require(weft_array_piece(a, i).owner == i % weft_ranks());
        weft_array_task(&count, weft_piece_in(a, 0), weft_piece_inout(a, i));
        weft_array_task(&count, weft_piece_in(all, 0), weft_piece_in(a, i), weft_piece_in(a, 0));
        require(runs_take() == (i % weft_ranks() == weft_rank() ? 2 : 0));
    }
    weft_array_task(&count, weft_piece_out(a, 1), weft_piece_out(all, 0));
    weft_array_task(&count, weft_value(1));
    require(runs_take() == 2);
    weft_array_destroy(a);
    weft_array_destroy(all);
}

static void sum_cpu(void *const *arg)
{
    for (size_t i = 0; i < weft_arg(arg, 0, size_t); i++)
        weft_arg(arg, 2, double) += ((const double *)arg[1])[i];
}

static void a_reduction_counts_each_piece_once(void)
{
    static weft_kernel sum = {.name = "sum", .cpu = sum_cpu};
    for (int spread = WEFT_BLOCK; spread <= WEFT_REPLICATED; spread++) {
        weft_array *a = weft_array_create(
            &(weft_layout){.element = 8, .size = {100003}, .spread = spread, .fill = &(double){0.5}});
        double total = 0;
        require(weft_array_pieces(a) >= (size_t)weft_ranks());
        for (size_t i = 0; i < weft_array_pieces(a); i++)
            weft_array_task(&sum, weft_value(weft_array_piece(a, i).size[0]), weft_piece_in(a, i),
                            weft_reduce(&total, 1, &weft_sum_f64));
        weft_allreduce(weft_inout(&total, 1), &weft_sum_f64);
        weft_array_destroy(a);
        require(weft_wait_on(weft_in(&total, 1)) == WEFT_OK && total == 50001.5);
    }
}

/* Changing a piece behind Weft's back shows whether a reader gets it anew. */
static void a_piece_is_sent_once_until_it_changes(void)
{
    static weft_kernel sum = {.name = "sum", .cpu = sum_cpu};
    weft_array *a =
        weft_array_create(&(weft_layout){.element = 8, .size = {2}, .piece = {1}, .spread = WEFT_CYCLIC});
    double *source = weft_array_piece(a, 0).data, *total = weft_array_piece(a, 1).data;
    for (int round = 0; round < 4; round++) {
        if (round == 2) weft_array_task(&count, weft_piece_inout(a, 0));
        if (round == 3) weft_array_forget(a, 0);
        require_ok(weft_wait());
        if (source) *source = 1 << 4 * round;
        weft_array_task(&sum, weft_value((size_t)1), weft_piece_in(a, 0), weft_piece_inout(a, 1));
    }
    runs_take();
    require(!total || *total == (weft_ranks() == 1 ? 0x1111 : 0x1102));
    weft_array_destroy(a);
}

static void choices_depend_on_the_size_alone(void)
{
    weft_array *a = weft_array_create(&(weft_layout){.element = 1, .size = {300, 301}});
    weft_array *b = weft_array_create(&(weft_layout){.element = 24, .size = {300, 301}, .halo = {2, 2}});
    weft_array *twin = weft_array_create(weft_array_layout(b));
    weft_array *empty = weft_array_create(&(weft_layout){.element = 8, .size = {0, 5}});
    require(weft_array_pieces(a) == weft_array_pieces(b) && weft_array_pieces(b) == weft_array_pieces(twin));
    require(weft_array_pieces_along(a, 0) * weft_array_pieces_along(a, 1) == weft_array_pieces(a));
    for (size_t i = 0; i < weft_array_pieces(a); i++)
        require(weft_array_piece(a, i).owner == weft_array_piece(b, i).owner);
    require(empty && weft_array_pieces(empty) == 0 && weft_array_piece(empty, 0).owner == -1);
    require_ok(weft_array_gather(empty, weft_out((double *)NULL, 0), 0));
    weft_array_destroy(a);
    weft_array_destroy(b);
    weft_array_destroy(twin);
    weft_array_destroy(empty);
}

static void bad_layouts_are_refused(void)
{
    static const struct {
        weft_layout layout;
        const char *cause;
    } cases[] = {
        {{.size = {4}}, "its elements have 0 bytes"},
        {{.element = 8, .size = {-4}}, "its size overflows"},
        {{.element = 8, .size = {4}, .dimensions = 4}, "1 to 3 dimensions"},
        {{.element = 8, .size = {4}, .halo = {1, 1}}, "in a dimension that it lacks"},
        {{.element = 8, .size = {4}, .grid = {77}}, "does not multiply to the number of ranks"},
        {{.element = 1, .size = {1 << 30}, .piece = {1}}, "more than 2^28 pieces"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        require(weft_array_create(&cases[i].layout) == NULL);
        require_failure(weft_wait(), cases[i].cause);
    }
    require_failure(weft_join(NULL), "join before all else");
    weft_wait();
}

static void bad_calls_fail_every_rank_that_depends_on_them(void)
{
    weft_array *a = weft_array_create(&(weft_layout){.element = 8, .size = {4, 6}, .piece = {2, 2}});
    double whole[24] = {0};
    require_failure(weft_array_task(&count, weft_piece_in(a, -1, 0), weft_piece_out(a, 1, 2)),
                    "there is no piece (-1, 0) in a 2-D array of 2 x 3 x 1 pieces");
    weft_array_gather(a, weft_out(whole, 24), WEFT_EVERY_RANK);
    require_failure(weft_wait_on(weft_in(whole, 24)), "kernel \"count\" submitted at");
    weft_wait();

    require_failure(weft_array_task(&count, weft_piece_in(NULL, 0)), "an array is a null pointer");
    require_failure(weft_task(&count, weft_piece_in(a, 0)), "needs weft_array_task");
    require_failure(weft_array_gather(a, weft_out(whole, 24), 99), "its root is no rank");
    weft_wait();

    weft_array_scatter(a, weft_in(whole, 23), 0);
    weft_array_gather(a, weft_out(whole, 24), WEFT_EVERY_RANK);
    require_failure(weft_wait(),
                    weft_rank() ? "had nothing to send" : "it takes a weft_in of 24 elements of 8 bytes");
    require(runs_take() == 0);
    weft_array_destroy(a);
}

/* Each piece takes its left neighbour's value, and the last is written away from its owner. */
static void statements_see_pieces_as_tasks_do(void)
{
    static weft_kernel sum = {.name = "sum", .cpu = sum_cpu};
    weft_layout layout = {.element = 8, .size = {7}, .piece = {1}, .halo = {1}, .edge = {WEFT_PERIODIC}};
    weft_array *a = weft_array_create(&layout), *b = weft_array_create(&layout);
    double values[7] = {1, 2, 3, 4, 5, 6, 7};
    size_t one = 1;
    weft_piece at[2];
    weft_array_scatter(a, weft_in(values, 7), WEFT_EVERY_RANK);
    for (int i = 0; i < 7; i++)
        weft_with_pieces (at, weft_piece_halo(a, i), weft_piece_inout(b, i))
            weft_task(&sum, weft_value(one), weft_in((double *)at[0].data, 1),
                      weft_inout((double *)at[1].data, 1));
    /* The second piece must go home, however the statement is left. */
    weft_with_pieces (at, weft_piece_inout(a, 0), weft_piece_inout(b, 6)) {
        weft_task(&sum, weft_value(one), weft_in((double *)at[0].data, 1),
                  weft_inout((double *)at[1].data, 1));
        break;
    }
    weft_array_gather(b, weft_out(values, 7), WEFT_EVERY_RANK);
    require_ok(weft_wait());
    for (int i = 0; i < 7; i++) require(values[i] == (i % 6 ? i : 7));

    weft_with_pieces (at, weft_piece_in(a, 7)) require(0);
    require(weft_wait() == WEFT_EINVAL && strstr(weft_error(), "there is no piece (7)"));
    weft_with_pieces (at, weft_piece_in(a, 0), weft_piece_in(a, 1), weft_piece_in(a, 2)) require(0);
    require(weft_wait() == WEFT_EINVAL && strstr(weft_error(), "has room for 2"));
    weft_array_destroy(a);
    weft_array_destroy(b);
}

static void place_cpu(void *const *arg)
{
    weft_arg(arg, 1, double) += (double)((const weft_piece *)arg[0])->origin[0];
}

/* The last piece is far from rank 0, which holds a copy of it. */
static void each_stands_for_a_loop(void)
{
    enum { PIECES = 30, MANY = 20 };
    static weft_kernel place = {.name = "place", .cpu = place_cpu}, sum = {.name = "sum", .cpu = sum_cpu};
    weft_layout layout = {.element = 8, .size = {PIECES}, .piece = {1}};
    weft_array *a = weft_array_create(&layout), *b = weft_array_create(&layout);
    weft_item items[MANY] = {weft_piece_info(a, WEFT_EACH), weft_piece_inout(a, WEFT_EACH)};
    for (int i = 2; i < MANY; i++) items[i] = weft_value(i);
    for (size_t count = 2; count <= MANY; count += MANY - 2) {
        require_ok(weft_array_submit(&place, items, count));
        weft_array_task(&sum, weft_value((size_t)1), weft_piece_in(a, PIECES - 1), weft_piece_inout(b, 0));
    }
    double values[PIECES];
    weft_array_gather(b, weft_out(values, PIECES), WEFT_EVERY_RANK);
    require(weft_wait() == WEFT_OK && values[0] == 3 * (PIECES - 1));

    layout.size[0]--;
    weft_array *shorter = weft_array_create(&layout);
    require_failure(weft_array_task(&count, weft_piece_in(shorter, WEFT_EACH), weft_piece_out(a, WEFT_EACH)),
                    "there is no piece (29) in a 1-D array of 29 x 1 x 1 pieces");
    weft_wait();
    runs_take();
    weft_array_destroy(shorter);
    weft_array_destroy(a);
    weft_array_destroy(b);
}

/* Each piece adds its left neighbour's value, so every repetition needs fresh halos. */
static void statements_and_reductions_are_recorded(void)
{
    enum { PIECES = 7, TIMES = 5 };
    static weft_kernel sum = {.name = "sum", .cpu = sum_cpu};
    weft_layout layout = {.element = 8, .size = {PIECES}, .piece = {1}, .halo = {1}, .edge = {WEFT_PERIODIC}};
    weft_array *a = weft_array_create(&layout);
    double values[PIECES] = {1, 2, 3, 4, 5, 6, 7}, total = 0, expected = 0;
    size_t one = 1;
    weft_piece at[2];
    weft_array_scatter(a, weft_in(values, PIECES), WEFT_EVERY_RANK);
    require_ok(weft_graph_begin());
    for (int i = 0; i < PIECES; i++) {
        weft_with_pieces (at, weft_piece_halo(a, i), weft_piece_inout(a, i))
            weft_task(&sum, weft_value(one), weft_in((double *)at[0].data, 1),
                      weft_inout((double *)at[1].data, 1));
        weft_array_task(&sum, weft_value(one), weft_piece_in(a, i), weft_reduce(&total, 1, &weft_sum_f64));
    }
    weft_allreduce(weft_inout(&total, 1), &weft_sum_f64);
    weft_graph *graph = weft_graph_end();
    require_ok(weft_graph_run(graph, TIMES));
    weft_array_destroy(a);
    weft_graph_free(graph);
    require_ok(weft_wait());
    for (int repetition = 0; repetition < TIMES; repetition++) {
        expected *= weft_ranks();
        for (int i = 0; i < PIECES; i++) expected += values[i] += values[(i + PIECES - 1) % PIECES];
    }
    require(total == expected);
}

static void some_calls_cannot_be_recorded(void)
{
    static weft_kernel sum = {.name = "sum", .cpu = sum_cpu};
    const weft_layout layout = {.element = 8, .size = {4}, .piece = {1}, .fill = &(double){3}};
    weft_array *a = weft_array_create(&layout);
    require_unrecordable(weft_array_create(&layout) ? WEFT_OK : WEFT_EINVAL,
                         "weft_array_create cannot come between weft_graph_begin and weft_graph_end");
    require_unrecordable((weft_array_destroy(a), WEFT_EINVAL), "weft_array_destroy cannot come between");
    require_unrecordable(weft_array_wait(a, WEFT_IN), "a wait cannot come between");
    require_unrecordable(weft_array_wait(a, WEFT_INOUT), "a wait cannot come between");
    require_unrecordable(weft_checkpoint_save("unused", weft_whole(a)), "weft_checkpoint_save cannot come");
    require_unrecordable(weft_checkpoint_restore("unused", weft_whole(a)), "weft_checkpoint_restore cannot");
    require_unrecordable(
        weft_array_task(&count, weft_piece_in(a, 3), weft_piece_inout(a, 0), weft_piece_in(a, 4)),
        "there is no piece (4)");

    /* The last piece has not been sent, although the last of those recordings did note that. */
    double values[4];
    weft_array_task(&sum, weft_value((size_t)1), weft_piece_in(a, 3), weft_piece_inout(a, 0));
    weft_array_gather(a, weft_out(values, 4), WEFT_EVERY_RANK);
    weft_array_destroy(a);
    require(runs_take() == 0 && values[0] == 6 && values[3] == 3);
}

static void a_graph_is_refused_once_its_array_is_destroyed(void)
{
    weft_array *a = weft_array_create(&(weft_layout){.element = 8, .size = {4}, .piece = {1}});
    require_ok(weft_graph_begin());
    weft_array_task(&count, weft_piece_in(a, 3), weft_piece_inout(a, 0));
    weft_graph *inner = weft_graph_end();
    require_ok(weft_graph_begin());
    require_ok(weft_graph_run(inner, 2));
    weft_graph *outer = weft_graph_end();
    require_ok(weft_graph_run(outer, 3));
    weft_array_destroy(a);
    require(runs_take() == (weft_rank() == 0 ? 6 : 0));

    require_failure(weft_graph_run(inner, 1), "an array of the graph has been destroyed");
    weft_graph_free(inner);
    require_failure(weft_graph_run(outer, 1), "an array of the graph has been destroyed");
    require_failure(weft_wait(), "an array of the graph has been destroyed");
    require_unrecordable(weft_graph_run(outer, 1), "an array of the graph has been destroyed");
    weft_graph_free(outer);
}

int main(void)
{
    tasks_run_on_the_owner_of_what_they_write();
    a_reduction_counts_each_piece_once();
    a_piece_is_sent_once_until_it_changes();
    statements_see_pieces_as_tasks_do();
    each_stands_for_a_loop();
    statements_and_reductions_are_recorded();
    some_calls_cannot_be_recorded();
    a_graph_is_refused_once_its_array_is_destroyed();
    choices_depend_on_the_size_alone();
    bad_layouts_are_refused();
    bad_calls_fail_every_rank_that_depends_on_them();
    require_ok(weft_shutdown());
    return EXIT_SUCCESS;
}
