/* The Frobenius norm of an n x n matrix. */
#include "steps.h"

#include <math.h>
#include <weft/skeletons.h>

static double entry(int x, int y)
{
    return (x + 2 * y) % 7 - 2.5;
}

static double square(double x)
{
    return x * x;
}

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 4096, 20, weft_drain);
    weft_array_of(double) a = weft_new(a, .size = {run.n, run.n});
    double sum = 0;
    weft_set(a, weft_map(entry, weft_index(0), weft_index(1)));
    while (steps_next(&run)) weft_sum(&sum, weft_map(square, a));
    weft_free(a);
    return weft_wait() || steps_report(&run, sqrt(sum));
}
