#include "layout.h"

#include <err.h>
#include <string.h>

#include "number.h"

/* The separator and the header are looked for in this many lines. */
enum { HEAD_LINES = 100, MAX_COLUMNS = 256 };

static bool name_is(const char *name, const char *option)
{
    return option && *name && heading_equal(name, option);
}

bool row_is_header(const struct row *row, const struct table_options *options)
{
    if (row->numbers || row->cells->len < 2) return false;
    bool count = false, value = false;
    for (int i = 0; i < (int)row->cells->len && i < MAX_COLUMNS; i++) {
        const char *name = row_cell(row, i);
        if (!*name) continue;
        struct heading heading = heading_read(name);
        count |= heading.count_rank || name_is(name, options->count);
        value |= heading.value_rank || name_is(name, options->time) || name_is(name, options->throughput);
    }
    return count && value;
}

bool row_overflows(const struct row *row, const struct row *header)
{
    for (guint i = header->cells->len; i < row->cells->len; i++)
        if (number_like(row_cell(row, (int)i))) return true;
    return false;
}

/* ---- The separator and the header ---- */

static bool row_is_data(const struct row *row)
{
    return row->numbers >= 2 && !row->comment;
}

static void header_set(struct layout *layout, int header, int sample)
{
    layout->header = header >= 0 ? sheet_row(&layout->sheet, header) : NULL;
    layout->body = header + 1;
    layout->sample = sheet_row(&layout->sheet, sample);
}

/* A row of words, and not a rule such as ---|--- */
static bool row_is_words(const struct row *row)
{
    return !row->numbers && !row->comment && row->cells->len > 1 && !strspn(row_cell(row, 1), "-:=");
}

/* The header is the last row with known names above a row of numbers that fits under it, or else the last
 * row of words above the first row of numbers. Returns how much the sheet looks like a table. */
static int header_find(struct layout *layout, const struct table_options *options)
{
    int rows = MIN((int)layout->sheet.rows->len, HEAD_LINES), score = 0;
    for (int i = 0; i < rows; i++) {
        if (!row_is_data(sheet_row(&layout->sheet, i))) continue;
        int words = -1, known = -1;
        for (int above = i - 1; above >= 0 && known < 0; above--) {
            const struct row *row = sheet_row(&layout->sheet, above);
            if (row_is_data(row)) break;
            if (row_is_header(row, options)) known = above;
            if (words < 0 && row_is_words(row)) words = above;
        }
        if (known >= 0) {
            header_set(layout, known, i);
            if (!row_overflows(layout->sample, layout->header)) return 3 * HEAD_LINES;
            score = HEAD_LINES + 1;
        } else if (score++ == 0) {
            header_set(layout, words, i);
        }
    }
    return score;
}

static enum separator separator_find(const char *path, char **lines, const struct table_options *options)
{
    enum separator best = SEPARATOR_COMMA;
    int best_score = 0;
    for (enum separator separator = 0; separator < SEPARATORS; separator++) {
        struct layout trial = {.sheet = sheet_split(path, lines, HEAD_LINES, separator)};
        int score = header_find(&trial, options);
        if (score > best_score) best = separator, best_score = score;
        sheet_free(&trial.sheet);
    }
    return best;
}

/* ---- The columns ---- */

static const struct column *layout_column(const struct layout *layout, guint index)
{
    return &g_array_index(layout->columns, struct column, index);
}

static void columns_name(struct layout *layout)
{
    const struct row *below = sheet_row(&layout->sheet, layout->body);
    guint width = (layout->header ? layout->header : layout->sample)->cells->len;
    layout->columns = g_array_new(false, false, sizeof(struct column));
    for (int i = 0; i < (int)MIN(width, MAX_COLUMNS); i++) {
        const char *name = row_cell(layout->header, i), *unit = row_cell(below, i);
        name += strspn(name, "# ");
        struct column column = {.index = i};
        if (!*name) {
            column.name = g_strdup_printf("column %d", i + 1);
        } else if (!below->numbers && !below->comment && heading_read(unit).unit) {
            column.name = g_strdup_printf("%s %s", name, unit);
        } else {
            column.name = g_strdup(name);
        }
        column.heading = heading_read(column.name);
        g_array_append_val(layout->columns, column);
    }
}

/* How many different numbers a column has: 0, 1, or 2 for more. */
static int column_variety(const struct layout *layout, const struct column *column)
{
    const char *first = NULL;
    for (int i = layout->body; i < (int)layout->sheet.rows->len; i++) {
        const struct row *row = sheet_row(&layout->sheet, i);
        const char *cell = row_cell(row, column->index);
        if (!row_is_data(row) || (first && strcmp(first, cell) == 0) || !number_like(cell)) continue;
        if (first) return 2;
        first = cell;
    }
    return first != NULL;
}

static _Noreturn void columns_refuse(const struct layout *layout, const char *problem, const char *remedy)
{
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < layout->columns->len; i++)
        g_string_append_printf(names, "%s\"%.40s\"", i ? ", " : "", layout_column(layout, i)->name);
    errx(1, "%s: %s; %s. The columns are %s", layout->sheet.name, problem, remedy, names->str);
}

static const struct column *column_named(const struct layout *layout, const char *option)
{
    if (!option) return NULL;
    guint64 number;
    if (g_ascii_string_to_unsigned(option, 10, 1, layout->columns->len, &number, NULL))
        return layout_column(layout, number - 1);
    for (guint i = 0; i < layout->columns->len; i++)
        if (name_is(row_cell(layout->header, (int)i), option) ||
            name_is(layout_column(layout, i)->name, option))
            return layout_column(layout, i);
    columns_refuse(layout, g_strdup_printf("there is no column \"%s\"", option),
                   "give a name, or a number from 1");
}

static bool column_is_free(const struct layout *layout, const struct column *column)
{
    return column != layout->count && column != layout->measured &&
           !g_ptr_array_find(layout->values, (gpointer)column, NULL);
}

enum role { ROLE_COUNT, ROLE_VALUE, ROLE_ANY };

/* The free columns of numbers that suit the role best. A constant is no count while something varies. */
static GPtrArray *columns_best(const struct layout *layout, enum role role)
{
    GPtrArray *best = g_ptr_array_new();
    int best_rank = 1;
    for (guint i = 0; i < layout->columns->len; i++) {
        const struct column *column = layout_column(layout, i);
        int rank = role == ROLE_ANY     ? 1
                   : role == ROLE_COUNT ? column->heading.count_rank
                                        : column->heading.value_rank;
        int variety = rank && column_is_free(layout, column) ? column_variety(layout, column) : 0;
        if (variety == 0) continue;
        if (role == ROLE_COUNT && variety > 1) rank += 100;
        if (rank > best_rank) g_ptr_array_set_size(best, 0), best_rank = rank;
        if (rank == best_rank) g_ptr_array_add(best, (gpointer)column);
    }
    return best;
}

static const char count_remedy[] = "name the one with --count COLUMN",
                  value_remedy[] = "name the one with --time COLUMN or --throughput COLUMN";

static void columns_recognise(struct layout *layout)
{
    if (!layout->count) {
        g_autoptr(GPtrArray) counts = columns_best(layout, ROLE_COUNT);
        if (counts->len > 1) columns_refuse(layout, "several columns could be the core count", count_remedy);
        if (counts->len) layout->count = counts->pdata[0];
    }
    if (layout->values->len) return;
    g_autoptr(GPtrArray) values = columns_best(layout, ROLE_VALUE);
    for (guint i = 0; i < values->len; i++) {
        const struct column *first = values->pdata[0], *column = values->pdata[i];
        if (i && !heading_repeats(first->name, column->name))
            columns_refuse(layout, "several columns could be the run time", value_remedy);
        g_ptr_array_add(layout->values, values->pdata[i]);
        layout->throughput = first->heading.throughput;
    }
}

/* Columns with unknown names take the roles that are left, the count first, if none is to spare. */
static void columns_assume(struct layout *layout)
{
    guint missing = !layout->count + !layout->values->len;
    if (missing == 0) return;
    g_autoptr(GPtrArray) rest = columns_best(layout, ROLE_ANY);
    if (rest->len != missing && !layout->count)
        columns_refuse(layout, "no column is named like a core count, and each run needs a row",
                       count_remedy);
    if (rest->len != missing)
        columns_refuse(layout, "no column of numbers is named like a run time", value_remedy);
    if (!layout->count) layout->count = rest->pdata[0];
    layout->guessed = layout->values->len == 0;
    if (layout->guessed) g_ptr_array_add(layout->values, rest->pdata[missing - 1]);
}

static void columns_choose(struct layout *layout, const struct table_options *options)
{
    const struct column *value = column_named(layout, options->time ? options->time : options->throughput);
    layout->count = column_named(layout, options->count);
    layout->measured = column_named(layout, options->measured);
    layout->throughput = options->throughput != NULL;
    layout->values = g_ptr_array_new();
    if (value && !column_is_free(layout, value)) errx(1, "\"%s\" is named for two things", value->name);
    if (value) g_ptr_array_add(layout->values, (gpointer)value);
    columns_recognise(layout);
    columns_assume(layout);
}

/* Where blanks part the cells, a name of several words would shift the names after it. */
static void header_check_width(const struct layout *layout)
{
    if (layout->sheet.separator < SEPARATOR_GAP || !layout->header) return;
    for (int i = layout->body; i < (int)layout->sheet.rows->len; i++)
        if (row_is_data(sheet_row(&layout->sheet, i)) &&
            sheet_row(&layout->sheet, i)->cells->len >= layout->header->cells->len)
            return;
    errx(1, "%s:%d: the header has more words than the rows have cells; part the columns with commas or tabs",
         layout->sheet.name, layout->header->line);
}

struct layout layout_find(const char *path, const struct table_options *options)
{
    g_auto(GStrv) lines = sheet_lines(path);
    struct layout layout = {.sheet =
                                sheet_split(path, lines, G_MAXINT, separator_find(path, lines, options))};
    if (layout.sheet.broken_line)
        errx(1, "%s:%d: a quote opens and never closes", path, layout.sheet.broken_line);
    if (layout.sheet.rows->len == 0) errx(1, "%s is empty", path);
    if (!header_find(&layout, options))
        errx(1, "%s: no row of the first %d has both a core count and a time", path, HEAD_LINES);
    header_check_width(&layout);
    columns_name(&layout);
    columns_choose(&layout, options);
    return layout;
}

void layout_free(struct layout *layout)
{
    for (guint i = 0; i < layout->columns->len; i++) g_free(layout_column(layout, i)->name);
    g_array_unref(layout->columns);
    g_ptr_array_unref(layout->values);
    sheet_free(&layout->sheet);
}
