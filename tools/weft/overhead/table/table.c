#include "table.h"

#include <err.h>
#include <math.h>
#include <string.h>

#include "../model.h"
#include "layout.h"
#include "mark.h"
#include "number.h"
#include "pattern.h"

struct reader {
    struct layout layout;
    char mark;
    const char *suffix; /* of the first value; the others must agree */
    bool in_seconds, short_clock;
};

static _Noreturn void cell_refuse(const struct reader *reader, const struct row *row,
                                  const struct column *column, const char *problem)
{
    errx(1, "%s:%d: \"%.60s\" under \"%s\" %s", reader->layout.sheet.name, row->line,
         row_cell(row, column->index), column->name, problem);
}

/* ---- Which rows are runs ---- */

static bool cell_is_missing(const char *text)
{
    static struct pattern missing = {.text = "^([^0-9]*|#DIV/0!)$"};
    return pattern_finds(&missing, text);
}

static bool row_has_value(const struct layout *layout, const struct row *row)
{
    for (guint i = 0; i < layout->values->len; i++)
        if (number_like(row_cell(row, ((const struct column *)layout->values->pdata[i])->index))) return true;
    return false;
}

static bool row_repeats(const struct row *row, const struct row *header)
{
    for (int i = 0; i < (int)row->cells->len; i++)
        if (!heading_equal(row_cell(row, i), row_cell(header, i))) return false;
    return true;
}

static void row_check_width(const struct layout *layout, const struct row *row)
{
    const char *path = layout->sheet.name;
    if (row_overflows(row, layout->header ? layout->header : layout->sample))
        errx(1, "%s:%d: this row has more cells than the table has columns%s", path, row->line,
             layout->sheet.separator == SEPARATOR_COMMA ? "; a number with a comma in it needs quotes" : "");
    if (layout->sheet.separator >= SEPARATOR_GAP && row->numbers > 1 &&
        row->numbers != layout->sample->numbers && row->cells->len != layout->sample->cells->len)
        errx(1, "%s:%d: this row or line %d lacks a cell, and blanks do not show which; write - in its place",
             path, row->line, layout->sample->line);
}

static bool precedes_numbers(const struct layout *layout, const struct row *row)
{
    const struct row *last = sheet_row(&layout->sheet, (int)layout->sheet.rows->len - 1);
    return !row->numbers && ((row < last && row[1].numbers) || (row + 1 < last && row[2].numbers));
}

/* Passes over notes, rules, units and totals. */
static bool row_is_run(const struct reader *reader, const struct row *row,
                       const struct table_options *options)
{
    const struct layout *layout = &reader->layout;
    const char *count = row_cell(row, layout->count->index);
    if (row->comment) return false;
    if (number_like(count)) {
        row_check_width(layout, row);
        return true;
    }
    if (row > layout->sample && precedes_numbers(layout, row) && !row_repeats(row, layout->header) &&
        row_is_header(row, options))
        errx(1, "%s:%d: another table starts here; give each a file of its own", layout->sheet.name,
             row->line);
    if (!row_has_value(layout, row)) return false;
    if (!cell_is_missing(count)) cell_refuse(reader, row, layout->count, "is not a count");
    warnx("%s:%d: left out, since \"%.60s\" is not a count", layout->sheet.name, row->line, count);
    return false;
}

/* ---- Cells ---- */

static double count_read(const struct reader *reader, const struct row *row)
{
    const struct column *column = reader->layout.count;
    struct number count;
    if (!number_read(row_cell(row, column->index), reader->mark, &count) || count.seconds ||
        (*count.suffix && !heading_read(count.suffix).count_rank) ||
        !(count.value >= 1 && count.value <= MODEL_MAX_COUNT && count.value == floor(count.value)))
        cell_refuse(reader, row, column, "is not a count: a whole number from 1 to a billion");
    return count.value;
}

static double time_read(struct reader *reader, const struct row *row, const struct column *column)
{
    const char *text = row_cell(row, column->index), *colon = strchr(text, ':');
    struct number time;
    if (!number_read(text, reader->mark, &time) || *time.suffix)
        cell_refuse(reader, row, column, "is not a time, such as 12.5, 250 ms or 1:02:03");
    reader->in_seconds |= time.seconds || column->heading.unit;
    if (colon && colon == strrchr(text, ':')) {
        if (column->heading.hours_first || column->heading.unit == 3600) return 60 * time.value;
        reader->short_clock |= !strcasestr(column->name, "m:ss");
    }
    return time.seconds || !column->heading.unit ? time.value : time.value * column->heading.unit;
}

static double throughput_read(struct reader *reader, const struct row *row, const struct column *column)
{
    struct number rate;
    if (!number_read(row_cell(row, column->index), reader->mark, &rate) || rate.seconds)
        cell_refuse(reader, row, column, "is not a throughput");
    if (!reader->suffix) reader->suffix = rate.suffix;
    if (strcmp(rate.suffix, reader->suffix) != 0)
        cell_refuse(reader, row, column, "has another unit than the first row");
    return rate.value;
}

static void row_read(struct reader *reader, const struct row *row, struct runs *runs)
{
    const struct layout *layout = &reader->layout;
    struct run run = {.n = count_read(reader, row), .overhead = NAN};
    if (layout->measured && !cell_is_missing(row_cell(row, layout->measured->index)))
        run.overhead = time_read(reader, row, layout->measured);
    for (guint i = 0; i < layout->values->len; i++) {
        const struct column *column = layout->values->pdata[i];
        const char *text = row_cell(row, column->index);
        if (cell_is_missing(text)) {
            warnx("%s:%d: left out, since \"%s\" has \"%.60s\" and no number", layout->sheet.name, row->line,
                  column->name, text);
            continue;
        }
        double value = (layout->throughput ? throughput_read : time_read)(reader, row, column);
        if (!(value >= 1e-30 && value <= 1e30))
            cell_refuse(reader, row, column, "must be positive, from 1e-30 to 1e30");
        run.time = layout->throughput ? 1 / value : value;
        if (run.overhead < 0 || run.overhead > run.time)
            cell_refuse(reader, row, layout->measured, "is not a part of the run's time");
        g_array_append_val(runs->list, run);
    }
}

/* Numbers of no known kind pass for times only if they fall at first. */
static void guess_check(const struct reader *reader, const struct runs *runs)
{
    const struct run *list = (const struct run *)runs->list->data, *first = list, *second = NULL;
    for (guint i = 0; i < runs->list->len; i++)
        if (list[i].n < first->n) first = &list[i];
    for (guint i = 0; i < runs->list->len; i++)
        if (list[i].n > first->n && (!second || list[i].n < second->n)) second = &list[i];
    int number = ((const struct column *)reader->layout.values->pdata[0])->index + 1;
    if (second && second->time > first->time)
        errx(1, "%s: \"%s\" grows with the count; say what it is with --throughput %d or --time %d",
             reader->layout.sheet.name, runs->value_name, number, number);
}

struct runs table_read(const char *path, const struct table_options *options)
{
    struct reader reader = {.layout = layout_find(path, options)};
    const struct layout *layout = &reader.layout;
    if (layout->throughput && layout->measured)
        errx(1, "--measured needs a table of times, not of throughput");
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (int i = layout->body; i < (int)layout->sheet.rows->len; i++)
        if (row_is_run(&reader, sheet_row(&layout->sheet, i), options))
            g_ptr_array_add(rows, (gpointer)sheet_row(&layout->sheet, i));
    reader.mark = (char)(options->decimal ? *options->decimal : mark_find(layout, rows));

    struct runs runs = {.list = g_array_new(false, false, sizeof(struct run)),
                        .count_name = g_strdup(layout->count->name),
                        .value_name = g_strdup(((const struct column *)layout->values->pdata[0])->name)};
    for (guint i = 0; i < rows->len; i++) row_read(&reader, rows->pdata[i], &runs);
    runs.measure = layout->throughput  ? MEASURE_THROUGHPUT
                   : reader.in_seconds ? MEASURE_SECONDS
                                       : MEASURE_TIME;
    if (layout->guessed && !reader.in_seconds) guess_check(&reader, &runs);
    if (reader.short_clock)
        warnx("%s: 1:30 is read as 90 seconds; if it is 90 minutes, put h:mm in the column's name", path);
    layout_free(&reader.layout);
    return runs;
}
