/* Runs from a table, as a spreadsheet or a person saved it. */
#ifndef OVERHEAD_TABLE_H
#define OVERHEAD_TABLE_H

#include "../runs.h"

/* What the user said about the table; NULL for the rest. A column is a name, or a number from 1. */
struct table_options {
    char *count, *time, *throughput, *measured;
    char *decimal; /* "." or "," */
};

/* Warns of each run that it leaves out. Exits with the reason if the table is wrong or ambiguous. */
struct runs table_read(const char *path, const struct table_options *options);

#endif
