/* What other ranks' tasks cost a rank. One process poses as a rank of a larger job, and drops its messages.
 *
 * usage: weft-bench-cluster-far RANKS */
#include <err.h>
#include <stdio.h>
#include <weft/arrays.h>
#include <weft/transport.h>

#include "support.h"

/* Each rank has this many strips, of one short row each. */
enum { STRIPS = 512, WIDTH = 8, RUNS = 9 };

static int message_drop(weft_item access, int rank, weft_item site)
{
    (void)access, (void)rank, (void)site;
    return 0;
}

static int allreduce_drop(weft_item inout, const weft_reducer *op, weft_item site)
{
    (void)inout, (void)op, (void)site;
    return 0;
}

static void job_abandon(const char *cause)
{
    errx(1, "%s", cause);
}

static void nothing_cpu(void *const *arg)
{
    (void)arg;
}

/* In µs, of a stencil's step over the pieces from `first` to before `end`. */
static double step_time(weft_array *const arrays[2], size_t first, size_t end)
{
    static weft_kernel nothing = {.name = "nothing", .cpu = nothing_cpu};
    double samples[RUNS];
    for (int run = 0; run < RUNS; run++) {
        weft_array *u = arrays[run % 2], *v = arrays[1 - run % 2];
        double started = clock_seconds();
        for (size_t i = first; i != end; i++)
            weft_array_task(&nothing, weft_piece_halo(u, i), weft_piece_out(v, i));
        if (weft_wait() != 0) errx(1, "%s", weft_error());
        samples[run] = 1e6 * (clock_seconds() - started);
    }
    return samples_median(samples, RUNS);
}

int main(int argc, char **argv)
{
    static weft_ledger ledger;
    if (argc != 2) errx(2, "usage: %s RANKS", argv[0]);
    int ranks = (int)integer_parse(argv[1], "the number of ranks", 2, 1 << 16);
    size_t pieces = (size_t)ranks * STRIPS;
    weft_join(&(weft_transport){WEFT_TRANSPORT_ABI, 0, ranks, message_drop, message_drop, allreduce_drop,
                                job_abandon, &ledger, NULL});
    weft_layout layout = {
        .element = sizeof(double), .size = {WIDTH, pieces}, .piece = {WIDTH, 1}, .halo = {1, 1}};
    weft_array *arrays[] = {weft_array_create(&layout), weft_array_create(&layout)};
    printf("another rank's task: %.1f ns\n",
           1e3 * step_time(arrays, STRIPS, pieces) / (double)(pieces - STRIPS));
    printf("a step as a loop: %.0f us\n", step_time(arrays, 0, pieces));
    printf("a step with WEFT_EACH: %.0f us\n", step_time(arrays, WEFT_EACH, WEFT_EACH + 1));
    for (int i = 0; i < 2; i++) weft_array_destroy(arrays[i]);
    return weft_shutdown() != 0;
}
