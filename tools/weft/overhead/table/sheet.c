#include "sheet.h"

#include <csv.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "number.h"
#include "pattern.h"
#include "tools/weft/text.h"

enum { MAX_FILE_MIB = 8, MAX_LINE_BYTES = 16384 };

static GString *file_read(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!file) err(1, "%s", path);
    size_t limit = (size_t)MAX_FILE_MIB << 20;
    GString *bytes = g_string_sized_new(limit + 1);
    g_string_set_size(bytes, fread(bytes->str, 1, limit + 1, file));
    if (ferror(file)) err(1, "%s", path);
    if (bytes->len > limit) errx(1, "%s: a table may have at most %d MiB", path, MAX_FILE_MIB);
    fclose(file);
    return bytes;
}

char **sheet_lines(const char *path)
{
    g_autoptr(GString) bytes = file_read(path);
    bool wide = g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff");
    const char *encoding = wide ? "UTF-16" : g_utf8_validate(bytes->str, -1, NULL) ? "UTF-8" : "WINDOWS-1252";
    gsize length;
    g_autofree char *text = g_convert(bytes->str, (gssize)bytes->len, "UTF-8", encoding, NULL, &length, NULL);
    if (!text || strlen(text) != length)
        errx(1, "%s is not a table in text; from a spreadsheet, save it as CSV in UTF-8", path);

    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    int number = 1;
    for (char *line = g_str_has_prefix(text, "\ufeff") ? g_utf8_next_char(text) : text; *line; number++) {
        char *end = line + strcspn(line, "\r\n"),
             *next = end + (*end != '\0') + (*end == '\r' && end[1] == '\n');
        if (end - line > MAX_LINE_BYTES)
            errx(1, "%s:%d: a line may have at most %d bytes", path, number, MAX_LINE_BYTES);
        *end = '\0';
        g_strv_builder_add(lines, line);
        line = next;
    }
    return g_strv_builder_end(lines);
}

struct splitter {
    struct sheet *sheet;
    struct row row;
    bool filled, ended;
};

static void cell_end(void *bytes, size_t length, void *context)
{
    struct splitter *splitter = context;
    char *cell = g_utf8_normalize(bytes ? bytes : "", (gssize)MIN(length, MAX_LINE_BYTES), G_NORMALIZE_NFKC);
    if (!cell) cell = g_strdup("?");
    g_strstrip(text_blank_controls(cell));
    if (!*cell && splitter->sheet->separator >= SEPARATOR_GAP) {
        g_free(cell);
        return;
    }
    g_ptr_array_add(splitter->row.cells, cell);
    splitter->row.numbers += *cell && number_like(cell);
    splitter->filled |= *cell != '\0';
}

static void row_end(int terminator, void *context)
{
    static struct pattern error_value = {.text = "^#(N/A|[A-Z/0]+[!?])$"};
    (void)terminator;
    struct splitter *splitter = context;
    struct row *row = &splitter->row;
    if (splitter->filled) {
        row->comment = *row_cell(row, 0) == '#' && !pattern_finds(&error_value, row_cell(row, 0));
        g_array_append_val(splitter->sheet->rows, *row);
        row->cells = g_ptr_array_new_with_free_func(g_free);
    }
    g_ptr_array_set_size(row->cells, 0);
    row->numbers = 0;
    splitter->filled = false;
    splitter->ended = true;
}

/* Puts tabs where blanks part cells. A unit stays with the name or number before it. */
static char *line_prepare(const char *line, enum separator separator)
{
    static struct pattern gap = {.text = "(?<!^#| ) {2,}"},
                          blank = {
                              .text =
                                  "(?<!^#| ) ++(?![(\\[]|(?<=[0-9] )([mnuµμ]?s|secs?|seconds|min|h)(\\s|$))"};
    if (separator < SEPARATOR_GAP) return g_strdup(line);
    return pattern_replace(separator == SEPARATOR_GAP ? &gap : &blank, line + strspn(line, " "), "\t");
}

struct sheet sheet_split(const char *name, char **lines, int line_limit, enum separator separator)
{
    struct sheet sheet = {name, separator, g_array_new(false, false, sizeof(struct row)), 0};
    struct splitter splitter = {&sheet, {.cells = g_ptr_array_new_with_free_func(g_free)}, false, true};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, "\t;,|\t\t"[separator]);
    for (int i = 0; i < line_limit && lines[i]; i++) {
        if (splitter.ended) splitter.row.line = i + 1;
        splitter.ended = false;
        g_autofree char *line = line_prepare(lines[i], separator);
        csv_parse(&parser, line, strlen(line), cell_end, row_end, &splitter);
        csv_parse(&parser, "\n", 1, cell_end, row_end, &splitter);
    }
    if (!splitter.ended) sheet.broken_line = splitter.row.line;
    csv_free(&parser);
    g_ptr_array_unref(splitter.row.cells);
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    for (guint i = 0; i < sheet->rows->len; i++) g_ptr_array_unref(sheet_row(sheet, (int)i)->cells);
    g_array_unref(sheet->rows);
}
