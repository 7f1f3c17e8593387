/* An analysis in plain words. */
#ifndef WEFT_TOOL_FINDINGS_H
#define WEFT_TOOL_FINDINGS_H

#include "tools/weft/report/analysis.h"
#include <stdio.h>

struct finding {
    const char *kind; /* a word or two, such as "Imbalance" */
    const char *claim, *evidence, *advice;
    double share; /* of all processor time */
    double rank;
};

struct findings {
    const char *overview;
    ARRAY(struct finding) list; /* what to look at first comes first */
    ARRAY(const char *) notes;
    GStringChunk *texts;
};

struct findings findings_draw(const struct analysis *analysis);
void findings_print(FILE *out, const struct findings *findings);
void findings_clear(struct findings *findings);

#endif
