/* Runs that this command makes itself. */
#ifndef OVERHEAD_LAUNCH_H
#define OVERHEAD_LAUNCH_H

#include <stdio.h>

#include "runs.h"

struct launch {
    char **command;
    const GArray *counts; /* of double; if empty, 1, 2, 4 and so on up to the cores that Weft would use */
    int repeats;
    FILE *table; /* gets each run as it ends; may be NULL */
};

/* Exits if a run fails. */
struct runs launch_measure(const struct launch *launch);

#endif
