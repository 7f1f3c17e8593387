/* Diffusion with a checkpoint every few steps, for restarts.sh.
 *
 * usage: arrays-heat FOLDER RESULT SEED
 * Unless SEED is 0, one rank is killed at a random moment soon after the first checkpoint of this run. */
#include <require.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <weft/arrays.h>

enum { NX = 210, NY = 130, STEPS = 200, SAVE_EVERY = 4, LONGEST_LIFE_NS = 40000000 };

static void relax_cpu(void *const *arg)
{
    const weft_piece *piece = arg[0];
    ptrdiff_t ld = weft_arg(arg, 2, ptrdiff_t);
    for (size_t y = 0; y < piece->size[1]; y++) {
        const double *u = (const double *)arg[1] + (y + 1) * ld + 1;
        double *v = (double *)arg[3] + y * weft_arg(arg, 4, size_t);
        for (size_t x = 0; x < piece->size[0]; x++, u++)
            v[x] = 0.2 * (u[0] + u[-1] + u[1] + u[-ld] + u[ld]) +
                   (double)((piece->origin[0] + x) * (piece->origin[1] + y) % (7 + weft_arg(arg, 5, long)));
    }
}

static void doom(unsigned long seed)
{
    timer_t timer;
    struct itimerspec delay = {.it_value.tv_nsec = 1 + (long)(seed * 2654435761U % LONGEST_LIFE_NS)};
    require(timer_create(CLOCK_MONOTONIC,
                         &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                         &timer) == 0);
    require(timer_settime(timer, 0, &delay, NULL) == 0);
}

int main(int argc, char **argv)
{
    static weft_kernel relax = {.name = "relax", .cpu = relax_cpu};
    static double result[NX * NY];
    require(argc == 4);
    unsigned long seed = strtoul(argv[3], NULL, 10);
    weft_layout layout = {.element = sizeof(double),
                          .size = {NX, NY},
                          .halo = {1, 1},
                          .faces_only = 1,
                          .spread = seed % 2,
                          .edge = {WEFT_PERIODIC, WEFT_MIRRORED}};
    weft_array *u = weft_array_create(&layout), *v = weft_array_create(&layout);
    long first = 0;
    require(weft_checkpoint_restore(argv[1], weft_whole(u), weft_out(&first, 1)) >= 0);
    if (weft_rank() == 0) printf("%d ranks start at step %ld\n", weft_ranks(), first);
    fflush(stdout);

    for (long step = first; step < STEPS; step++) {
        for (size_t i = 0; i < weft_array_pieces(u); i++)
            weft_array_task(&relax, weft_value(weft_array_piece(u, i)), weft_piece_halo(u, i),
                            weft_piece_out(v, i), weft_value(step));
        weft_array *newer = v;
        v = u;
        u = newer;
        if ((step + 1) % SAVE_EVERY || !seed) continue;
        require_ok(weft_checkpoint_save(argv[1], weft_whole(u), weft_value(step + 1)));
        if (step + 1 - first == SAVE_EVERY) require_ok(weft_wait());
        if (step + 1 - first == SAVE_EVERY && seed / 2 % weft_ranks() == (unsigned)weft_rank()) doom(seed);
    }
    require_ok(weft_array_gather(u, weft_out(result, (size_t)NX * NY), 0));
    weft_array_destroy(u);
    weft_array_destroy(v);
    require_ok(weft_shutdown());
    FILE *file = weft_rank() == 0 ? fopen(argv[2], "w") : NULL;
    require(weft_rank() != 0 || (file && fwrite(result, sizeof result, 1, file) == 1 && fclose(file) == 0));
    return EXIT_SUCCESS;
}
