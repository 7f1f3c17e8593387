#ifndef OVERHEAD_OPTIONS_H
#define OVERHEAD_OPTIONS_H

#include "estimate.h"
#include "table/table.h"

struct options {
    char **operands; /* files, or with `run` the command; never empty */
    struct table_options table;
    double f, t1;              /* NAN if not given; t1 may be a throughput */
    GArray *predict, *workers; /* of double */
    char *plot, *save;
    gboolean json, run;
    int repeats;
};

/* Exits after --help, or a mistake. */
struct options options_parse(int argc, char **argv);
void options_free(struct options *options);

#endif
