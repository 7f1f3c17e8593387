/* Annotated C against the same work written by hand. */
#include "../support.h"
#include "race.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RIVALS = 4, ROUNDS = 41 };

static bool race_is_quick;

static double seconds_of(rival *run)
{
    double start = clock_seconds();
    run();
    return clock_seconds() - start;
}

static double median(const double *values, int count)
{
    double sorted[ROUNDS];
    return samples_median(memcpy(sorted, values, count * sizeof *values), count);
}

void race(const char *name, double units, rival *ours, rival *const *theirs)
{
    rival *all[MOST_RIVALS] = {ours};
    double times[MOST_RIVALS][ROUNDS] = {{0}}, ratios[ROUNDS];
    int count = 1, best = 1, rounds = race_is_quick ? 1 : ROUNDS;
    for (; count < MOST_RIVALS && theirs[count - 1]; count++) all[count] = theirs[count - 1];
    for (int i = 0; i < count; i++) all[i]();
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < count; i++)
            times[(i + round) % count][round] = seconds_of(all[(i + round) % count]);
    for (int i = 2; i < count; i++)
        if (median(times[i], rounds) < median(times[best], rounds)) best = i;
    for (int round = 0; round < rounds; round++) ratios[round] = times[0][round] / times[best][round];
    printf("%-34s %10.3f %10.3f %7.2f\n", name, median(times[0], rounds) * 1e9 / units,
           median(times[best], rounds) * 1e9 / units, median(ratios, rounds));
}

void require(bool condition, const char *what)
{
    if (!condition) errx(EXIT_FAILURE, "%s", what);
}

int main(int argc, char **argv)
{
    const char *part = argc > 1 ? argv[1] : "";
    race_is_quick = argc > 2 && strcmp(argv[2], "--quick") == 0;
    void (*run)(void) = !strcmp(part, "tasks")     ? tasks_race
                        : !strcmp(part, "loops")   ? loops_race
                        : !strcmp(part, "kernels") ? kernels_race
                                                   : NULL;
    if (!run) {
        printf("usage: %1$s tasks|loops|kernels [--quick]\nexample: WEFT_WORKERS=1 %1$s tasks\n", argv[0]);
        return strcmp(part, "--help") != 0;
    }
    printf("%-34s %10s %10s %7s\n", "nanoseconds", "annotated", "by hand", "ratio");
    run();
}
