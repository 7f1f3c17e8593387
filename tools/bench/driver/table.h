/* Markdown tables that line up in a terminal, printed a row at a time. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include <stdbool.h>

#include "driver/runtime.h"

/* Prints a title and the head. The first heading is that of the rows' labels. */
void table_begin(const char *title, const char *const *headings, int count);

void row_begin(const char *label);
void row_add_text(const char *text);
void row_add_number(double number);
/* A mark is '<' or '>' for a figure that is only a bound, and 0 for the others. */
void row_add_marked(char mark, double number, const char *unit);
void row_add_ratio(double ratio, char weft_mark, char peer_mark);
void row_end(void);

/* A table with a column for each runtime of the set, and Weft's ratio to the best peer. */
struct comparison {
    const char *title, *label;
    unsigned runtimes;
    bool higher_wins;
};

void comparison_begin(const struct comparison *comparison);

/* `marks` may be NULL. */
void comparison_add(const struct comparison *comparison, const char *label,
                    const double figures[RUNTIME_COUNT], const char marks[RUNTIME_COUNT]);

#endif
