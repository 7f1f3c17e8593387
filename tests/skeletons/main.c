/* usage: skeletons-agree cpu|opencl|any [LARGE-SIZE] */
#include "suite.h"

#include <math.h>
#include <string.h>

/* Odd, so that an array that is reversed each time ends up reversed. */
enum { REPEATS = 3 };

longs array_new(weft_layout layout)
{
    longs a = {weft_array_create(&layout)};
    require(a.array);
    return a;
}

longs input_new(const struct trial *trial, weft_layout layout)
{
    longs a = array_new(layout);
    require_ok(weft_scatter(a, trial->plain, trial->count));
    return a;
}

long *array_read(longs a)
{
    const size_t *size = weft_array_layout(a.array)->size, count = size[0] * size[1] * size[2];
    long *plain = malloc((count + 1) * sizeof *plain);
    require_ok(weft_gather(plain, count, a));
    require_ok(weft_wait());
    return plain;
}

void repeats_begin(const struct trial *trial)
{
    if (trial->times > 1) require_ok(weft_graph_begin());
}

void repeats_end(const struct trial *trial)
{
    if (trial->times == 1) return;
    weft_graph *graph = weft_graph_end();
    require_ok(weft_graph_run(graph, 1));
    require_ok(weft_graph_run(graph, (size_t)trial->times - 1));
    weft_graph_free(graph);
}

static void trial_run(weft_layout layout, enum weft_spread in, enum weft_spread out, int times)
{
    layout.element = sizeof(long);
    struct trial trial = {.in = layout, .out = layout, .count = 1, .times = times};
    trial.in.spread = in;
    trial.out.spread = out;
    for (int d = 0; d < 3; d++) trial.count *= trial.size[d] = d < layout.dimensions ? layout.size[d] : 1;
    trial.plain = malloc((trial.count + 1) * sizeof(long));
    for (size_t i = 0; i < trial.count; i++) trial.plain[i] = (long)(i * 7919 % 1009) - 500;
    maps_try(&trial);
    folds_try(&trial);
    stencils_try(&trial);
    moves_try(&trial);
    require_ok(weft_wait());
    free(trial.plain);
}

int main(int argc, char **argv)
{
    require(argc >= 2);
    require_ok(weft_skeletons_on(!strcmp(argv[1], "cpu")      ? WEFT_CPU
                                 : !strcmp(argv[1], "opencl") ? WEFT_OPENCL
                                                              : 0));
    size_t large = argc > 2 ? strtoul(argv[2], NULL, 10) : 0, side = (size_t)sqrt((double)large),
           edge = (size_t)cbrt((double)large);
    const weft_layout plain[] = {
        {.dimensions = 1, .size = {0}},
        {.dimensions = 2, .size = {0, 3}},
        {.dimensions = 2, .size = {3, 0}},
        {.dimensions = 3, .size = {0, 0, 0}},
        {.dimensions = 1, .size = {1}},
        {.dimensions = 2, .size = {1, 1}},
        {.dimensions = 3, .size = {1, 1, 1}},
        {.dimensions = 1, .size = {2053}},
        {.dimensions = 2, .size = {131, 3}},
        {.dimensions = 1, .size = {large}},
        {.dimensions = 2, .size = {side + 1, side}},
        {.dimensions = 2, .size = {large / 7, 7}},
        {.dimensions = 3, .size = {edge + 2, edge + 1, edge}},
    };
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++) {
        trial_run(plain[i], WEFT_BLOCK, WEFT_BLOCK, 1);
        if (i % 3 == 1) trial_run(plain[i], WEFT_BLOCK, WEFT_BLOCK, REPEATS);
    }

    const weft_layout cut[] = {
        {.dimensions = 1, .size = {101}, .piece = {23}},
        {.dimensions = 2, .size = {13, 11}, .piece = {5, 4}},
        {.dimensions = 2, .size = {6, 12}, .piece = {2, 3}},
        {.dimensions = 3, .size = {5, 3, 7}, .piece = {3, 3, 4}},
    };
    const enum weft_spread spreads[][2] = {{WEFT_BLOCK, WEFT_BLOCK},           {WEFT_CYCLIC, WEFT_CYCLIC},
                                           {WEFT_REPLICATED, WEFT_REPLICATED}, {WEFT_BLOCK, WEFT_REPLICATED},
                                           {WEFT_REPLICATED, WEFT_BLOCK},      {WEFT_CYCLIC, WEFT_BLOCK}};
    for (size_t i = 0; i < sizeof cut / sizeof *cut; i++) {
        for (size_t s = 0; s < (large ? sizeof spreads / sizeof *spreads : 1); s++) {
            trial_run(cut[i], spreads[s][0], spreads[s][1], 1);
            if ((i + s) % 2 == 0) trial_run(cut[i], spreads[s][0], spreads[s][1], REPEATS);
        }
    }
    refusals_try();
    require_ok(weft_shutdown());
    return EXIT_SUCCESS;
}
