/* Each format's writer. Times count from the trace's origin. The caller checks the stream for errors. */
#ifndef WEFT_TOOL_FORMATS_H
#define WEFT_TOOL_FORMATS_H

#include "tools/weft/trace/graph.h"
#include <stdio.h>

typedef void format_writer(FILE *out, const struct trace *trace, const struct graph *graph);

format_writer perfetto_export, paje_export, dot_export, csv_export;

/* Calls `quote` once for each text, which must be one of a trace's. */
struct quoter {
    char *(*quote)(const char *text);
    GHashTable *known;
};

const char *quoted(struct quoter *quoter, const char *text);
void quoter_clear(struct quoter *quoter);

#endif
