/* Runs from traces, which also show their overhead. */
#ifndef OVERHEAD_TRACES_H
#define OVERHEAD_TRACES_H

#include "runs.h"

/* One run for each path. Exits if one is no whole trace. */
struct runs traces_read(char **paths);

#endif
