/* Every skeleton against a sequential loop. The arithmetic is exact, so the results must be equal. */
#ifndef SKELETONS_SUITE_H
#define SKELETONS_SUITE_H

#include <require.h>
#include <stdlib.h>
#include <weft/skeletons.h>

typedef weft_array_of(long) longs;

/* `in` is the layout of the arrays that skeletons read, and `out` of those that they write. */
struct trial {
    weft_layout in, out;
    size_t size[3], count;
    long *plain; /* what the inputs hold */
    int times;   /* that the skeletons run; if more than once, from a recorded graph */
};

longs array_new(weft_layout layout);
longs input_new(const struct trial *trial, weft_layout layout);
/* The caller frees it. */
long *array_read(longs a);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the counters */
#define EACH_CELL(trial, x, y, z, i)                     \
    for (size_t z = 0, i = 0; z < (trial)->size[2]; z++) \
        for (size_t y = 0; y < (trial)->size[1]; y++)    \
            for (size_t x = 0; x < (trial)->size[0]; x++, i++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The skeletons between these two run `trial->times` times. Their graph is freed while they do. */
void repeats_begin(const struct trial *trial);
void repeats_end(const struct trial *trial);

void maps_try(const struct trial *trial);
void folds_try(const struct trial *trial);
void stencils_try(const struct trial *trial);
void moves_try(const struct trial *trial);
void refusals_try(void);

#endif
