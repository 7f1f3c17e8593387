#ifndef WEFT_TOOL_DESCRIBE_H
#define WEFT_TOOL_DESCRIBE_H

#include "runtime/offload/device_set.h"
#include "runtime/workers/topology.h"
#include <stdio.h>

#define MACHINE_FORMAT 1

/* Writes, for weft replay, the machine that a program would get. */
void machine_describe(FILE *out, const struct topology *topology, const struct device_set_choice *choice,
                      const struct settings *settings);

#endif
