/* What the commands that turn one trace into one file have in common. */
#ifndef WEFT_TOOL_OUTPUT_H
#define WEFT_TOOL_OUTPUT_H

#include "tools/weft/trace/trace.h"
#include <stdio.h>

struct trace_input {
    const char *path;
    uint32_t first_phase;
};

/* Parses `entries`, --from and the trace's path. Exits if they are wrong, or after --help. */
struct trace_input trace_command_parse(int argc, char **argv, const GOptionEntry *entries,
                                       const char *summary, const char *examples);

/* Explains on stderr why it returns NULL. */
struct trace *trace_input_load(struct trace_input input);

/* NULL or "-" is standard output. Exits rather than overwrite a trace, or if the file cannot be opened. */
FILE *output_open(const char *path);
/* Says on stderr why not all of it was written. */
bool output_close(FILE *out, const char *path);

#endif
