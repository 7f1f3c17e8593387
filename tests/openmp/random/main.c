/* Seeded random programs must give what they give without OpenMP. */
#include "../cases.h"
#include "program.h"

#include <stdio.h>

/* RANDOM_PROGRAMS multiplies their number. */
static void programs_check(int count, struct shape shape)
{
    static uint64_t seed;
    const char *factor = getenv("RANDOM_PROGRAMS");
    for (long left = count * (factor ? strtol(factor, NULL, 10) : 1); left > 0; left--) {
        seed++;
        if (program_run_in_team(seed, &shape) == program_run_in_sequence(seed, &shape)) continue;
        fprintf(stderr, "The program with seed %llu differs.\n", (unsigned long long)seed);
        require(false);
    }
}

CASE(deep_programs)
{
    programs_check(10, (struct shape){1, 5, 20});
}

CASE(long_programs)
{
    programs_check(2, (struct shape){1, 1, 2500});
}

CASE(programs_with_several_roots)
{
    programs_check(5, (struct shape){5, 3, 30});
}
