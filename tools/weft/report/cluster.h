/* The traces of a job's ranks, on one clock. Times are in ns from the first submission of any rank. */
#ifndef WEFT_TOOL_CLUSTER_H
#define WEFT_TOOL_CLUSTER_H

#include "tools/weft/trace/input.h"

enum { CLUSTER_BINS = 1000 };

/* From the start of its send to the end of its receive. */
struct flight {
    int64_t sent, received;
    uint32_t from, to;
};

struct cluster_rank {
    const char *host;
    int64_t offset; /* turns its trace's times into the common ones */
    int64_t start, end;
    uint64_t tasks, messages, bytes; /* the last two that it received */
    /* The time with a message on its way here or a collective open, and the part of that in which its
     * processors were busy. */
    double communication_ns, hidden_ns, busy_ns;
    float busy[CLUSTER_BINS]; /* the share of its processors, in each equal part of the run */
};

struct cluster {
    const char *program;
    int64_t ns;
    ARRAY(struct cluster_rank) ranks;
    ARRAY(struct flight) flights; /* by receiver */
    ARRAY(const char *) notes;
    GStringChunk *texts;
};

/* Explains on stderr why it returns NULL. */
struct cluster *cluster_load(struct trace_input input);
void cluster_free(struct cluster *cluster);

/* ---- cluster_page.c ---- */

void cluster_print(FILE *out, const struct cluster *cluster);
void cluster_page_write(FILE *out, const struct cluster *cluster);

#endif
