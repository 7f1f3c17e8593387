/* What every command does with its arguments and its output. */
#ifndef WEFT_TOOL_CONSOLE_H
#define WEFT_TOOL_CONSOLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* The text of --help, from which the man page is made. `examples` has a command on each line. */
struct help {
    const char *operands, *summary, *examples;
};

/* Returns the operands, for g_strfreev. Exits if an option is wrong, or after --help. `more` may be NULL. */
char **arguments_parse(int argc, char **argv, const struct help *help, const GOptionEntry *entries,
                       const GOptionEntry *more);

/* These read nothing from a pipe. The first returns whether it is a trace, and leaves zeros past a cut. */
struct trace_header;
bool file_read_trace_header(const char *path, struct trace_header *header);
bool file_is_trace(const char *path);

/* NULL or "-" is standard output. Exits rather than overwrite a trace, or if the file cannot be opened. */
FILE *output_open(const char *path);
/* Says on stderr why not all of it was written. */
bool output_close(FILE *out, const char *path);

#endif
