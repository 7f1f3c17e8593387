/* Three maps and a sum over n floats, in one pass. */
#include "chain.h"

#include <steps.h>
#include <weft/skeletons.h>

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 1 << 25, 10, weft_drain);
    weft_array_of(float) a = weft_new(a, .size = {run.n});
    double sum = 0;
    weft_set(a, weft_map(entry, weft_index(0)));
    while (steps_next(&run)) {
        weft_sum(&sum, weft_map(widened, weft_map(clipped, weft_map(squared, weft_map(scaled, a)))));
        weft_wait_on(weft_in(&sum, 1));
    }
    return weft_wait() || steps_report(&run, sum);
}
