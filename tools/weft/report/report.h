/* Writing a report to a path, which is as for output_open. Each function says on stderr why it fails. */
#ifndef WEFT_TOOL_REPORT_H
#define WEFT_TOOL_REPORT_H

#include "tools/weft/trace/input.h"

enum report_form { REPORT_TEXT, REPORT_PAGE };

/* `note` may be NULL. */
bool report_trace(const struct trace *trace, const char *note, const char *path, enum report_form form);
bool report_cluster(struct trace_input input, const char *path, enum report_form form);

#endif
