/* A text file as rows of cells. */
#ifndef OVERHEAD_SHEET_H
#define OVERHEAD_SHEET_H

#include <glib.h>
#include <stdbool.h>

/* In the order to try them. From SEPARATOR_GAP on, blanks part the cells, and no cell can be empty. */
enum separator {
    SEPARATOR_TAB,
    SEPARATOR_SEMICOLON,
    SEPARATOR_COMMA,
    SEPARATOR_BAR,
    SEPARATOR_GAP, /* tabs, or several blanks */
    SEPARATOR_BLANK,
    SEPARATORS
};

struct row {
    GPtrArray *cells; /* trimmed, in Unicode's plainest form, without control characters */
    int line;
    int numbers; /* cells that look like one */
    bool comment;
};

struct sheet {
    const char *name;
    enum separator separator;
    GArray *rows;    /* of struct row; empty ones are left out */
    int broken_line; /* where a quote opens and never closes, or 0 */
};

/* The lines of a file, or of standard input for "-", in UTF-8. Exits if it cannot. */
char **sheet_lines(const char *path);

struct sheet sheet_split(const char *name, char **lines, int line_limit, enum separator separator);
void sheet_free(struct sheet *sheet);

static inline const struct row *sheet_row(const struct sheet *sheet, int index)
{
    return &g_array_index(sheet->rows, struct row, index);
}

static inline const char *row_cell(const struct row *row, int column)
{
    return row && (guint)column < row->cells->len ? row->cells->pdata[column] : "";
}

#endif
