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
/* Advice names only what the program's author can use. */
#define ADVISE(weft, openmp) (writer->trace->is_openmp ? (openmp) : (weft))

static inline const struct trace_kernel *kernel_of(const struct writer *writer,
                                                   const struct kernel_usage *usage)
{
    return &array_at(writer->trace->kernels, usage - &array_at(writer->analysis->kernels, 0));
}

static inline const char *name_of(const struct writer *writer, const struct kernel_usage *usage)
{
    return kernel_of(writer, usage)->name;
}

/* Such as "41% of worker time". */
const char *share_of(const struct writer *writer, double cost);
/* Such as "gemm (lu.c:31)". */
const char *site_of(const struct writer *writer, uint32_t index);
/* NULL if it costs too little to mention. */
struct finding *finding_add(const struct writer *writer, const char *kind, double cost);
typedef bool kernel_filter(const struct writer *writer, const struct kernel_usage *usage);
/* The same for charges [first, last] of the kernels that pass, with the one that bears most of them. */
struct finding *charges_find(const struct writer *writer, const char *kind, kernel_filter *passes,
                             enum charge first, enum charge last, const struct kernel_usage **worst,
                             double *total);

/* ---- causes.c ---- */

void causes_find(const struct writer *writer);

/* ---- regions.c ---- */

void regions_find(const struct writer *writer);

#endif
