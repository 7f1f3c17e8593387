/* What the files that put findings into words share. */
#ifndef WEFT_TOOL_WRITER_H
#define WEFT_TOOL_WRITER_H

#include "tools/weft/report/findings.h"
#include "tools/weft/report/phrases.h"

struct writer {
    const struct analysis *analysis;
    const struct trace *trace;
    struct findings *findings;
};

#define SAY(...) phrase(writer->findings->texts, __VA_ARGS__)
#define TIME(ns) phrase_time(writer->findings->texts, (double)(ns))
#define BYTES(bytes) phrase_bytes(writer->findings->texts, (double)(bytes))
#define COUNT(count, noun) phrase_count(writer->findings->texts, count, noun)

/* Such as "41% of worker time". */
const char *share_of(const struct writer *writer, double cost);
/* Such as "gemm (lu.c:31)". */
const char *site_of(const struct writer *writer, uint32_t index);
/* NULL if it costs too little to mention. */
struct finding *finding_add(const struct writer *writer, const char *kind, double cost);

/* ---- causes.c ---- */

void causes_find(const struct writer *writer);

#endif
