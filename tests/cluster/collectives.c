/* Collectives, on any number of ranks from 2 to MAX_RANKS. */
#include "harness.h"

#include <fenv.h>
#include <math.h>
#include <string.h>
#include <weft/arrays.h>

enum { MAX_RANKS = 8, N = 3 };

static void each_gives_the_result_of_mpi(void)
{
    long mine[MAX_RANKS * N], sum[N], top[N], news[N], everyone[MAX_RANKS * N], gathered[MAX_RANKS * N] = {0};
    long share[2 * N], crossed[MAX_RANKS * N], first = 100L * rank;
    size_t all = (size_t)ranks * N;
    submit_fill(mine, all, first);
    submit_fill(sum, N, first);
    submit_fill(top, N, first);
    submit_fill(news, N, first);
    submit_fill(everyone + (size_t)rank * N, N, first);
    require_ok(weft_mpi_allreduce(weft_inout(sum, N), &weft_sum_i64, WORLD));
    require_ok(weft_mpi_reduce(weft_inout(top, N), &weft_max_i64, 0, WORLD));
    require_ok(weft_mpi_bcast(weft_inout(news, N), 1, WORLD));
    require_ok(weft_mpi_allgather(weft_in(everyone + (size_t)rank * N, N), weft_out(everyone, all), WORLD));
    require_ok(weft_mpi_gather(weft_in(mine, N), weft_out(rank == 1 ? gathered : NULL, all), 1, WORLD));
    require_ok(weft_mpi_scatter(weft_in(mine, all), weft_out2d(share, 1, N, 2), 1, WORLD));
    require_ok(weft_mpi_alltoall(weft_in(mine, all), weft_out(crossed, all), WORLD));
    require_ok(weft_wait());
    for (long i = 0; i < N; i++) {
        require(sum[i] == 50L * ranks * (ranks - 1) + ranks * i);
        require(top[i] == 100L * (rank ? rank : ranks - 1) + i);
        require(news[i] == 100 + i && share[2 * i] == 100 + (long)rank * N + i);
        for (long r = 0; r < ranks; r++) {
            require(everyone[r * N + i] == 100 * r + i && (rank != 1 || gathered[r * N + i] == 100 * r + i));
            require(crossed[r * N + i] == 100 * r + (long)rank * N + i);
        }
    }
}

typedef struct best {
    double value;
    int rank;
} best;

static void keep_best(void *into, const void *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (((const best *)from)[i].value > ((best *)into)[i].value)
            ((best *)into)[i] = ((const best *)from)[i];
}

static void a_reducer_may_be_the_programs_own(void)
{
    static const weft_reducer op = {.name = "best", .size = sizeof(best), .combine = keep_best};
    best x[2] = {{rank, rank}, {-rank, rank}};
    weft_mpi_allreduce(weft_inout(x, 2), &op, WORLD);
    require_ok(weft_wait());
    require(x[0].rank == ranks - 1 && x[1].rank == 0);
}

static void require_same_bits(const void *mine, size_t bytes)
{
    char first[64];
    memcpy(first, mine, bytes);
    MPI_Bcast(first, (int)bytes, MPI_BYTE, 0, WORLD);
    require(memcmp(first, mine, bytes) == 0);
}

/* Which zero or which NaN is kept depends on the order of the operands. */
static void all_ranks_get_the_same_bits(void)
{
    const weft_reducer *ops[] = {&weft_min_f64, &weft_max_f64, &weft_sum_f64};
    for (int i = 0; i < 3 * ranks; i++) {
        double x[3] = {rank == i / 3 ? NAN : 1.0, rank % 2 ? NAN : -NAN, rank % 2 ? 0.0 : -0.0};
        weft_mpi_allreduce(weft_inout(x, 3), ops[i % 3], WORLD);
        require_ok(weft_wait());
        require_same_bits(x, sizeof x);
        require(isnan(x[0]) && isnan(x[1]) && x[2] == 0);
    }
}

static size_t combined;

/* It writes the digits of `from` in front of those of `into`. */
static void join_digits(void *into, const void *from, size_t count)
{
    long *right = into;
    for (size_t i = 0; i < count; i++) {
        long scale = 1;
        while (scale <= right[i]) scale *= 10;
        right[i] += ((const long *)from)[i] * scale;
    }
    combined += count;
}

/* The count is a prime, so the slices differ in length. */
static void ranks_share_the_work_of_a_large_allreduce(void)
{
    enum { COUNT = 10007 };
    static const weft_reducer op = {.name = "digits", .size = sizeof(long), .combine = join_digits};
    static long x[2 * COUNT];
    for (long ld = 1; ld <= 2; ld++) {
        memset(x, 0, sizeof x);
        for (long i = 0; i < COUNT; i++) x[i * ld] = 1 + (i + rank) % 9;
        combined = 0;
        weft_mpi_allreduce(weft_inout2d(x, 1, COUNT, ld), &op, WORLD);
        require_ok(weft_wait());
        for (long i = 0; i < COUNT; i++) {
            long expected = 0;
            for (long r = 0; r < ranks; r++) expected = 10 * expected + 1 + (i + r) % 9;
            require(x[i * ld] == expected && x[ld == 1 ? COUNT + i : 2 * i + 1] == 0);
        }
        require(combined < COUNT);
    }
}

/* The receive holds the reduction back until the submitter has changed its rounding again. */
static void a_reduction_rounds_as_its_submitter_does(void)
{
    double x = 0, term = rank ? 0x1p-80 : 1;
    weft_mpi_recv(weft_out(&x, 1), rank, 0, WORLD);
    fesetround(FE_UPWARD);
    weft_mpi_allreduce(weft_inout(&x, 1), &weft_sum_f64, WORLD);
    fesetround(FE_TONEAREST);
    weft_mpi_send(weft_in(&term, 1), rank, 0, WORLD);
    require(weft_wait() == WEFT_OK && x > 1 && fegetround() == FE_TONEAREST);
    require_same_bits(&x, sizeof x);

    x = term;
    fesetround(rank == 1 ? FE_UPWARD : FE_TONEAREST);
    weft_mpi_allreduce(weft_inout(&x, 1), &weft_sum_f64, WORLD);
    fesetround(FE_TONEAREST);
    require(weft_wait() == WEFT_OK && x == 1);
}

/* On rank 0 the first is ready last, and the program's own barrier comes in between. */
static void they_start_in_the_order_of_submission(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    long x = 1, y = 10, key = 5;
    if (rank == 0) weft_mpi_recv(weft_out(&x, 1), 1, 0, comm);
    weft_mpi_allreduce(weft_inout(&x, 1), &weft_sum_i64, comm);
    weft_mpi_allreduce(weft_inout(&y, 1), &weft_sum_i64, comm);
    MPI_Barrier(comm);
    if (rank == 1) weft_mpi_send(weft_in(&key, 1), 0, 0, comm);
    MPI_Comm_free(&comm);
    require_ok(weft_wait());
    require(x == 4 + ranks && y == 10L * ranks);
}

static void one_failure_fails_all(void)
{
    long x = 1, y = 1;
    if (rank == 1) weft_task(&unlucky, weft_out(&x, 1));
    weft_mpi_allreduce(weft_inout(&x, 1), &weft_sum_i64, WORLD);
    weft_mpi_allreduce(weft_inout(&y, 1), &weft_sum_i64, WORLD);
    require(weft_wait_on(weft_in(&y, 1)) == WEFT_OK && y == ranks);
    require_failure(weft_wait_on(weft_in(&x, 1)), "no luck");
    require_failure(weft_wait(), rank == 1 ? "no luck" : "rank 1 had nothing to give");
}

static void differences_are_errors(void)
{
    long x[2] = {0};
    weft_mpi_allreduce(weft_inout(x, rank ? 1 : 2), &weft_sum_i64, WORLD);
    require_failure(weft_wait(), "wrong length: shares go from 8 to 16 bytes");
    weft_mpi_bcast(weft_inout(x, 1), rank, WORLD);
    require_failure(weft_wait(), "different collectives, roots");
    weft_mpi_allreduce(weft_inout(x, 1), rank ? &weft_sum_i64 : &weft_sum_f64, WORLD);
    require_failure(weft_wait(), "its reducer is of another type");
    weft_mpi_allgather(weft_in(x, 1), weft_out(x + 1, 1), WORLD);
    require_failure(weft_wait(), "one equal share for each rank");
    weft_mpi_bcast(weft_inout(x, 1), ranks, WORLD);
    require_failure(weft_wait(), "its root is no rank");
}

/* A receive on the world is outstanding all along, and its send comes only after the communicator has gone.
 */
static void freeing_waits_for_that_communicator_alone(void)
{
    for (int by_profile = 0; by_profile < 2; by_profile++) {
        MPI_Comm comm;
        MPI_Comm_split(WORLD, 0, -rank, &comm);
        long later = 0, mine, got = 0;
        int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
        weft_mpi_recv(weft_out(&later, 1), previous, 0, WORLD);
        submit_fill(&mine, 1, rank);
        weft_mpi_send(weft_in(&mine, 1), ranks - 1 - next, 0, comm);
        weft_mpi_recv(weft_out(&got, 1), ranks - 1 - previous, 0, comm);
        if (by_profile) require_ok(weft_wait_on(weft_inout(&got, 1), weft_inout(&mine, 1)));
        (by_profile ? PMPI_Comm_free : MPI_Comm_free)(&comm);
        weft_mpi_send(weft_in(&mine, 1), next, 0, WORLD);
        require(weft_wait() == WEFT_OK && got == previous && later == previous);
    }
}

static void bad_arguments_are_named(void)
{
    static const weft_reducer idle = {.name = "idle", .size = sizeof(long)};
    long x[2] = {0}, y[MAX_RANKS];
    weft_mpi_allreduce(weft_out(x, 1), &weft_sum_i64, WORLD);
    require_failure(weft_wait(), "its input is no weft_in or weft_inout");
    weft_mpi_allreduce(weft_commute(x, 1), &weft_sum_i64, WORLD);
    require_failure(weft_wait(), "its input is no weft_in or weft_inout");
    weft_mpi_allgather(weft_value(x[0]), weft_out(y, ranks), WORLD);
    require_failure(weft_wait(), "its input is no weft_in or weft_inout");
    weft_mpi_allgather(weft_in(x, 1), weft_in(y, ranks), WORLD);
    require_failure(weft_wait(), "its output is no weft_out or weft_inout");
    weft_mpi_allgather(weft_in(x, 1), weft_after(weft_out(y, ranks)), WORLD);
    require_failure(weft_wait(), "its output is no weft_out or weft_inout");
    weft_mpi_alltoall(weft_in(y, ranks + 1), weft_out(y, ranks), WORLD);
    require_failure(weft_wait(), "one equal share for each rank");
    weft_mpi_allreduce(weft_inout(x, 1), NULL, WORLD);
    require_failure(weft_wait(), "it needs a reducer with a combine function");
    weft_mpi_reduce(weft_inout(x, 1), &idle, 0, WORLD);
    require_failure(weft_wait(), "it needs a reducer with a combine function");
    weft_mpi_allreduce(weft_inout((int *)x, 1), &weft_sum_i64, WORLD);
    require_failure(weft_wait(), "its reducer is of another type");
    weft_mpi_allreduce(weft_inout(x, (size_t)1 << 31), &weft_sum_i64, WORLD);
    require_failure(weft_wait(), "it has more than INT_MAX elements");
    weft_mpi_bcast(weft_inout(x, 1), -1, WORLD);
    require_failure(weft_wait(), "its root is no rank");
    weft_mpi_bcast(weft_inout(x, 1), 0, MPI_COMM_NULL);
    require_failure(weft_wait(), "the communicator is MPI_COMM_NULL");
    weft_mpi_allreduce(weft_inout(x, 0), &weft_sum_i64, WORLD);
    require_ok(weft_wait());
}

/* Rank 0 is one group, and the rest are the other. */
static void an_intercommunicator_carries_only_messages(void)
{
    MPI_Comm side, across;
    MPI_Comm_split(WORLD, rank == 0, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 0, 0, &across);
    long x = rank;
    if (rank == 0) weft_mpi_recv(weft_out(&x, 1), ranks - 2, 0, across);
    if (rank == ranks - 1) weft_mpi_send(weft_in(&x, 1), 0, 0, across);
    require(weft_wait() == WEFT_OK && x == (rank ? rank : ranks - 1));
    require_failure(weft_mpi_bcast(weft_inout(&x, 1), 0, across), "it has an intercommunicator");
    require_failure(weft_mpi_join(across), "arrays cannot use MPI: the communicator is an intercommunicator");
    require_failure(weft_mpi_join(MPI_COMM_NULL), "arrays cannot use MPI: the communicator is MPI_COMM_NULL");
    weft_wait();
    MPI_Comm_free(&across);
    MPI_Comm_free(&side);
}

static void arrays_outlive_the_communicator_that_they_joined(void)
{
    static bool has_joined;
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    int status = weft_mpi_join(reversed);
    require(has_joined ? fails_with(status, "set already") : status == WEFT_OK);
    has_joined = true;
    weft_wait();
    MPI_Comm_free(&reversed);

    long all[MAX_RANKS];
    weft_array *a = weft_array_create(&(weft_layout){.element = sizeof(long), .size = {ranks}, .piece = {1}});
    *(long *)weft_array_piece(a, weft_rank()).data = rank;
    weft_array_gather(a, weft_out(all, ranks), WEFT_EVERY_RANK);
    weft_array_destroy(a);
    require_ok(weft_wait());
    for (int i = 0; i < ranks; i++) require(all[i] == ranks - 1 - i);
}

struct relay {
    long mine[MAX_RANKS * N], all[MAX_RANKS * N], share[2 * N];
};

static void stir_cpu(void *const *arg)
{
    long *x = arg[0];
    const long *other = arg[1];
    for (long i = 0; i < (long)ranks * N; i++) x[i] = (3 * x[i] + other[i % N] + rank + i) % 1000003;
}

/* Each collective works on what the one before it gave, so every repetition sends other values. */
static void relay_step(struct relay *r)
{
    static weft_kernel stir = {.name = "stir", .cpu = stir_cpu};
    size_t all = (size_t)ranks * N;
    require_ok(weft_mpi_allreduce(weft_inout(r->mine, N), &weft_sum_i64, WORLD));
    require_ok(weft_mpi_allgather(weft_in(r->mine + 1, N), weft_out(r->all, all), WORLD));
    require_ok(weft_task(&stir, weft_inout(r->all, all), weft_in(r->mine, N)));
    require_ok(weft_mpi_alltoall(weft_in(r->all, all), weft_out(r->mine, all), WORLD));
    require_ok(weft_mpi_reduce(weft_inout(r->mine + N, N), &weft_max_i64, 1, WORLD));
    require_ok(weft_mpi_gather(weft_in(r->mine + N, N), weft_out(rank ? NULL : r->all, all), 0, WORLD));
    require_ok(weft_mpi_scatter(weft_in(r->all, all), weft_out2d(r->share, 1, N, 2), 0, WORLD));
    require_ok(weft_mpi_bcast(weft_inout(r->share, 1), 1, WORLD));
    require_ok(weft_task(&stir, weft_inout(r->mine, all), weft_in(r->share, N)));
}

/* One rank in turn makes the calls itself. The last turn is nobody's. */
static void recorded_ones_match_those_that_are_called(void)
{
    enum { TIMES = 6 };
    struct relay expected = {.mine = {rank, 1, 2}};
    for (int i = 0; i < TIMES; i++) relay_step(&expected);
    for (int caller = 0; caller <= ranks; caller++) {
        struct relay got = {.mine = {rank, 1, 2}};
        require_ok(weft_graph_begin());
        relay_step(&got);
        weft_graph *graph = weft_graph_end();
        require_ok(weft_graph_run(graph, 2));
        relay_step(&got);
        for (int i = 3; rank == caller && i < TIMES; i++) relay_step(&got);
        require_ok(weft_graph_run(graph, rank == caller ? 0 : TIMES - 3));
        weft_graph_free(graph);
        require(weft_wait() == WEFT_OK && memcmp(&got, &expected, sizeof got) == 0);
    }
}

/* Nothing is said to the other ranks while one records, not even on a communicator that is new to Weft. */
static void one_rank_records_alone(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    long x = 1;
    weft_graph *graph = NULL;
    if (rank == 0) {
        require_ok(weft_graph_begin());
        require_ok(weft_mpi_allreduce(weft_inout(&x, 1), &weft_sum_i64, comm));
        require((graph = weft_graph_end()) != NULL);
    }
    MPI_Barrier(comm);
    for (int i = 0; i < 2; i++)
        require_ok(graph ? weft_graph_run(graph, 1)
                         : weft_mpi_allreduce(weft_inout(&x, 1), &weft_sum_i64, comm));
    weft_graph_free(graph);
    MPI_Comm_free(&comm);
    require(weft_wait() == WEFT_OK && x == (long)ranks * ranks);
}

static void bad_arguments_are_named_when_they_are_recorded(void)
{
    long x[2] = {0}, y[MAX_RANKS + 1];
    require_unrecordable(weft_mpi_allreduce(weft_out(x, 1), &weft_sum_i64, WORLD), "its input is no weft_in");
    require_unrecordable(weft_mpi_allreduce(weft_inout(x, 1), NULL, WORLD), "it needs a reducer");
    require_unrecordable(weft_mpi_reduce(weft_inout((int *)x, 1), &weft_sum_i64, 0, WORLD),
                         "of another type");
    require_unrecordable(weft_mpi_allgather(weft_in(x, 1), weft_in(y, ranks), WORLD), "its output is no");
    require_unrecordable(weft_mpi_alltoall(weft_in(y, ranks + 1), weft_out(y, ranks), WORLD), "equal share");
    require_unrecordable(weft_mpi_bcast(weft_inout(x, 1), ranks, WORLD), "its root is no rank");
    require_unrecordable(weft_mpi_bcast(weft_inout(x, 1), 0, MPI_COMM_NULL), "is MPI_COMM_NULL");
    require_unrecordable(weft_mpi_bcast(weft_inout((long *)NULL, 1), 0, WORLD), "null pointer");
    x[0] = 1;
    weft_mpi_allreduce(weft_inout(x, 1), &weft_sum_i64, WORLD);
    require(weft_wait() == WEFT_OK && x[0] == ranks);
}

const test tests[] = {
    TEST(each_gives_the_result_of_mpi),
    TEST(a_reducer_may_be_the_programs_own),
    TEST(all_ranks_get_the_same_bits),
    TEST(ranks_share_the_work_of_a_large_allreduce),
    TEST(a_reduction_rounds_as_its_submitter_does),
    TEST(they_start_in_the_order_of_submission),
    TEST(one_failure_fails_all),
    TEST(differences_are_errors),
    TEST(freeing_waits_for_that_communicator_alone),
    TEST(bad_arguments_are_named),
    TEST(recorded_ones_match_those_that_are_called),
    TEST(one_rank_records_alone),
    TEST(bad_arguments_are_named_when_they_are_recorded),
    TEST(an_intercommunicator_carries_only_messages),
    TEST(arrays_outlive_the_communicator_that_they_joined),
    {0},
};
