/* The one table: everything that users call, beside the best peer or a hand-written baseline. */
#include <err.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>

#include "driver/options.h"
#include "driver/rows.h"
#include "driver/sections.h"

bool row_matches(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, 0) == 0;
}

void rows_check_pattern(const char *pattern)
{
    for (size_t i = 0; i < row_count; i++)
        if (row_matches(rows[i].name, pattern)) return;
    if (!openmp_has_row(pattern)) errx(2, "there is no row \"%s\"; --help lists them", pattern);
}

bool row_is_chosen(const char *name)
{
    for (int i = 0; i < options.row_count; i++)
        if (row_matches(name, options.rows[i])) return true;
    return options.row_count == 0;
}

void duels_fill(struct duel duels[2], double weft, double starpu, double by_hand)
{
    duels[0] = (struct duel){weft, by_hand, "by hand"};
    duels[1] = (struct duel){weft - by_hand, starpu - by_hand, isnan(starpu) ? NULL : "starpu"};
}

/* Two or three digits, and a unit. */
static void time_print(double ns)
{
    static const char *const units[] = {"ns", "µs", "ms", " s"};
    int unit = 0;
    for (; fabs(ns) >= 999.5 && unit < 3; unit++) ns /= 1000;
    if (isnan(ns))
        printf(" %7s |", "");
    else
        printf(" %4.*f %s |", fabs(ns) < 9.95, ns, units[unit]);
}

static void duel_print(const struct duel *duel)
{
    double ratio = duel->rival_name ? duel->rival / duel->weft : NAN;
    time_print(duel->weft);
    time_print(duel->rival_name ? duel->rival : NAN);
    printf(" %-10s |", duel->rival_name ? duel->rival_name : "");
    if (ratio > 0)
        printf(" %5.*f |", ratio < 0.995 ? 2 : ratio < 9.95, ratio);
    else
        printf(" %5s |", "");
}

/* printf pads to a number of bytes. */
static int width_in_bytes(const char *text, int columns)
{
    for (; *text; text++) columns += (*text & 0xc0) == 0x80;
    return columns;
}

void table_section(void)
{
    printf("\ntable: \"cost\" is the time of one empty task or operation. \"overhead\" is what the threads\n"
           "together spend on a task of %d µs beyond the sequential program's time, or for devices\n"
           "and MPI the cost beyond the hand-written program's.\n\n"
           "| row                 | case                                   |    cost |  peer's | peer       "
           "| ratio |overhead |  peer's | peer       | ratio |\n"
           "|---------------------|----------------------------------------|--------:|--------:|------------"
           "|------:|--------:|--------:|------------|------:|\n",
           TASK_MICROSECONDS);
    for (const struct row *row = rows; row != rows + row_count; row++) {
        if (!row_is_chosen(row->name)) continue;
        struct duel duels[2] = {{.weft = NAN}, {.weft = NAN}};
        row->measure(row, duels);
        printf("| %-19s | %-*s |", row->name, width_in_bytes(row->summary, 38), row->summary);
        duel_print(&duels[0]);
        duel_print(&duels[1]);
        putchar('\n');
    }
}
