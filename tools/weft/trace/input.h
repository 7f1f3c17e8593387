/* The trace that a command is given, and the phase that it starts from. */
#ifndef WEFT_TOOL_TRACE_INPUT_H
#define WEFT_TOOL_TRACE_INPUT_H

#include "tools/weft/console.h"
#include "tools/weft/trace/trace.h"

struct trace_input {
    const char *path;
    uint32_t first_phase;
};

/* Parses `entries`, --from and the trace's path. Exits if they are wrong, or after --help. */
struct trace_input trace_input_parse(int argc, char **argv, const struct help *help,
                                     const GOptionEntry *entries);

/* Whether PATH.rank0 is there, and PATH is absent or older. */
bool cluster_has_traces(const char *path);
/* Explains on stderr why it returns NULL. */
struct trace *trace_input_load(struct trace_input input);

#endif
