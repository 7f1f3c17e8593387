/* The report as one HTML page. page/data.js describes what it is given. */
#ifndef WEFT_TOOL_PAGE_H
#define WEFT_TOOL_PAGE_H

#include "tools/weft/report/findings.h"
#include <jansson.h>

/* The caller checks the stream for errors. */
void page_write(FILE *out, const struct analysis *analysis, const struct findings *findings);

/* ---- timeline.c ---- */

/* Later sites share one label. */
enum { PAGE_MAX_SITES = 4096 };

/* Adds "lanes", "resolution" and "ready". */
void timeline_pack(json_t *data, const struct analysis *analysis);

#endif
