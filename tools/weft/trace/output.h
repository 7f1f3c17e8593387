/* What the commands that turn one trace into one file have in common. */
#ifndef WEFT_TOOL_OUTPUT_H
#define WEFT_TOOL_OUTPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Parses the options, and returns the trace's path. Exits if they are wrong, or after --help. */
const char *trace_command_parse(int argc, char **argv, const GOptionEntry *entries, const char *summary,
                                const char *examples);

/* NULL or "-" is standard output. Exits rather than overwrite a trace, or if the file cannot be opened. */
FILE *output_open(const char *path);
/* Says on stderr why not all of it was written. */
bool output_close(FILE *out, const char *path);

#endif
