/* Where in a sheet the runs are: the separator, the header and the columns. */
#ifndef OVERHEAD_LAYOUT_H
#define OVERHEAD_LAYOUT_H

#include "heading.h"
#include "sheet.h"
#include "table.h"

struct column {
    int index;
    char *name; /* with its unit, if a row below the header gives one */
    struct heading heading;
};

struct layout {
    struct sheet sheet;
    const struct row *header; /* or NULL */
    const struct row *sample; /* the first row of numbers */
    int body;                 /* the first row after the header */
    GArray *columns;          /* of struct column */

    const struct column *count, *measured; /* the latter may be NULL */
    GPtrArray *values;                     /* of struct column: several if runs are repeated across a row */
    bool throughput;
    bool guessed; /* nothing says whether the values are times */
};

/* Exits with the reason if there is no one answer. */
struct layout layout_find(const char *path, const struct table_options *options);
void layout_free(struct layout *layout);

/* Whether the row names both a count and a time or throughput. */
bool row_is_header(const struct row *row, const struct table_options *options);

/* Whether it has numbers to the right of the header's last cell. */
bool row_overflows(const struct row *row, const struct row *header);

#endif
