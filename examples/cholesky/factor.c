/* The textbook loops with a task for each call. The dependences all follow from the tiles that the tasks
 * name. */
#include "factor.h"

#include "../example.h"
#include "kernels.h"

void factor_submit(double *a, size_t n, size_t tile, weft_item update_place)
{
/* The tile whose first element is in row i and column j. Those at the matrix's edge may be smaller. */
#define SIDE(i) ((int)example_min(tile, n - (i)))
#define READ(i, j) weft_in2d(a + (i) + n * (j), SIDE(i), SIDE(j), n)
#define UPDATE(i, j) weft_inout2d(a + (i) + n * (j), SIDE(i), SIDE(j), n)
#define SHAPE(i, j, k) weft_value((struct shape){SIDE(i), SIDE(j), SIDE(k)})

    for (size_t k = 0; k < n; k += tile) {
        /* Everything later waits for the panel, so it goes first. */
        weft_task(&potrf, SHAPE(k, k, k), UPDATE(k, k), weft_priority(2));
        for (size_t i = k + tile; i < n; i += tile)
            weft_task(&trsm, SHAPE(i, k, k), READ(k, k), UPDATE(i, k), weft_priority(1));

        for (size_t j = k + tile; j < n; j += tile) {
            weft_task(&syrk, SHAPE(j, j, k), READ(j, k), UPDATE(j, j), update_place);
            for (size_t i = j + tile; i < n; i += tile)
                weft_task(&gemm, SHAPE(i, j, k), READ(i, k), READ(j, k), UPDATE(i, j), update_place);
        }
    }
}
