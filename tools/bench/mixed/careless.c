/* A runner that makes the mistake that MISTAKE names, for the test that such a run is refused. */
#include <stdlib.h>
#include <string.h>

#include "mixed/run.h"

static const char *mistake;

void runner_start(void)
{
    mistake = getenv("MISTAKE") ?: "";
}

/* In a factorisation the last task needs the one before it. */
void runner_run(void)
{
    int last = run.plan.step_count - 1;
    for (int i = 0; i < last - 1; i++) step_perform(i, ON_CPU, 0);
    if (strcmp(mistake, "swap") != 0) step_perform(last - 1, ON_CPU, 0);
    if (strcmp(mistake, "skip") != 0) step_perform(last, ON_CPU, 0);
    if (strcmp(mistake, "swap") == 0) step_perform(last - 1, ON_CPU, 0);
    if (strcmp(mistake, "repeat") == 0) step_perform(last, ON_CPU, 0);
}

void runner_stop(void)
{
}
