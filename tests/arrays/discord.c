/* For discord.sh: three ranks, of which rank 1 departs from the others' calls in the way that is named.
 *
 * usage: arrays-discord WAY */
#include <require.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/arrays.h>

/* A piece is too large for MPI to buffer. */
enum { PIECES = 6, LARGE = 40000, LATE_US = 200000 };

static const char *way;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static bool departs(const char *name)
{
    return is(name) && weft_rank() == 1;
}

static void add_cpu(void *const *arg)
{
    require(weft_arg(arg, 1, long) == weft_arg(arg, 2, long));
    weft_arg(arg, 0, long) += weft_arg(arg, 1, long);
}

/* Each piece that is read holds its own number. */
static void add(weft_array *to, int target, weft_array *from, long source)
{
    static weft_kernel kernel = {.name = "add", .cpu = add_cpu};
    weft_array_task(&kernel, weft_piece_inout(to, target), weft_piece_in(from, source), weft_value(source));
}

/* The others wait in a send, in a receive and in a collective, and must not take that for a difference. */
static void pause_if_late(void)
{
    if (departs("late")) usleep(LATE_US);
}

int main(int argc, char **argv)
{
    require(argc == 2 && weft_ranks() == 3);
    way = argv[1];
    char log[32];
    snprintf(log, sizeof log, "log.%d", weft_rank()); /* a launcher may drop what a job says last */
    require(freopen(log, "w", stderr) && setvbuf(stderr, NULL, _IONBF, 0) == 0);

    weft_layout layout = {
        .element = sizeof(long), .size = {(size_t)PIECES * LARGE}, .piece = {LARGE}, .spread = WEFT_CYCLIC};
    if (is("receive")) layout.size[0] = PIECES, layout.piece[0] = 1;
    if (departs("layout")) layout.halo[0] = 1;
    weft_array *a = weft_array_create(&layout), *b = weft_array_create(&layout);
    for (long i = weft_rank(); i < PIECES; i += 3) *(long *)weft_array_piece(a, i).data = i;

    pause_if_late();
    add(b, 1, a, departs("receive") ? 3 : 0);
    require_ok(weft_wait());
    pause_if_late();
    add(b, 2, a, 1);
    if (departs("send")) add(b, 0, a, 4);
    require_ok(weft_wait());
    if (is("circle")) {
        static weft_kernel never = {.name = "never", .cpu = add_cpu};
        int own = weft_rank();
        weft_array_task(&never, weft_piece_inout(b, own), weft_piece_inout(b, (own + 1) % 3 + 3));
        require_ok(weft_wait());
    }
    pause_if_late();
    long total = 1;
    if (departs("collective")) weft_array_forget(a, 0);
    if (!departs("collective")) weft_allreduce(weft_inout(&total, 1), &weft_sum_i64);
    if (departs("collective")) add(b, 1, a, 0);
    require(weft_wait() == WEFT_OK && total == 3);
    if (departs("end")) weft_array_wait(a, WEFT_INOUT);
    weft_array_destroy(a);
    weft_array_destroy(b);
    require_ok(weft_shutdown());
    return EXIT_SUCCESS;
}
