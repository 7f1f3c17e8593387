#include "support.h"
#include <math.h>
#include <steps.h>
#include <weft/skeletons.h>

#include <school.h>

#pragma omp declare reduction(blend:blend : blend_add(&omp_out, &omp_in))

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 65536, 20, NULL);
    size_t n = run.n;
    fish *school = memory_get(n, sizeof *school);
    float weight_before = 0;
    double cost = 0;
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) school[i] = fish_hatch(weft_rng_at(0, i));
    while (steps_next(&run)) {
        size_t step = run.number;
        float reach = 1 / (1 + (float)step), best_gain = 0;
        blend drift = {{0}, 0}, centre = drift;
        cost = 0;
#pragma omp parallel for reduction(max : best_gain)
        for (size_t i = 0; i < n; i++) {
            float gain = fish_swim(&school[i], weft_rng_at(2 * step, i), reach);
            if (gain > best_gain) best_gain = gain;
        }
#pragma omp parallel for reduction(blend : drift)
        for (size_t i = 0; i < n; i++) {
            blend part = fish_feed(&school[i], best_gain);
            blend_add(&drift, &part);
        }
#pragma omp parallel for reduction(blend : centre)
        for (size_t i = 0; i < n; i++) {
            blend part = fish_drift(&school[i], &drift);
            blend_add(&centre, &part);
        }
#pragma omp parallel for reduction(+ : cost)
        for (size_t i = 0; i < n; i++)
            cost += fish_flock(&school[i], &centre, weight_before, weft_rng_at(2 * step + 1, i), reach);
        weight_before = centre.weight;
    }
    return steps_report(&run, cost / (double)n);
}
