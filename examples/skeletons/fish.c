/* Fish School Search with n fish. The result is their mean cost. No step waits: each fold's result goes to
 * the next skeleton by weft_result. */
#include "steps.h"

#include <math.h>
#include <weft/skeletons.h>

#include "school.h"

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 65536, 20, weft_drain);
    weft_array_of(fish) school = weft_new(school, .size = {run.n});
    blend none = {{0}, 0}, drift, centres[2] = {none, none};
    float best_gain;
    double cost = 0;
    weft_set(school, weft_map(fish_hatch, weft_random(0)));
    while (steps_next(&run)) {
        size_t step = run.number;
        float reach = 1 / (1 + (float)step);
        weft_maximum(&best_gain, weft_map(fish_swim, school, weft_random(2 * step), reach));
        weft_fold(&drift, blend_add, none, weft_map(fish_feed, school, weft_result(best_gain)));
        weft_fold(&centres[step % 2], blend_add, none, weft_map(fish_drift, school, weft_result(drift)));
        weft_sum(&cost,
                 weft_map(fish_flock, school, weft_result(centres[step % 2]),
                          weft_result(centres[1 - step % 2].weight), weft_random(2 * step + 1), reach));
    }
    weft_free(school);
    return weft_wait() || steps_report(&run, cost / (double)run.n);
}
