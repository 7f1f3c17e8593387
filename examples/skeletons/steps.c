#include "steps.h"

#include "../example.h"

#include <stdio.h>
#include <weft/skeletons.h>

steps steps_parse(int argc, char **argv, size_t n, size_t count, int (*finish)(void))
{
    int on;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"steps", &count}, {0}}, &on);
    example_require(weft_skeletons_on(on));
    return (steps){.n = n, .count = count, .finish = finish};
}

bool steps_next(steps *s)
{
    if (s->number == 1 || s->number > s->count) {
        if (s->finish) example_require(s->finish());
        s->seconds = example_seconds() - s->seconds;
    }
    return s->number++ <= s->count;
}

int steps_report(const steps *s, double result)
{
    if (weft_rank() == 0)
        printf("%.4f ms a step; the result is %.9g\n", 1e3 * s->seconds / (double)s->count, result);
    return 0;
}
