/* Runs from traces, which also show their overhead. */
#ifndef OVERHEAD_TRACES_H
#define OVERHEAD_TRACES_H

#include "runs.h"

/* Reads nothing from a pipe. */
bool file_is_trace(const char *path);

/* One run for each path. Exits if one is no whole trace. */
struct runs traces_read(char **paths);

#endif
