#include "text/source.h"

#include "text/token.h"

#include <stdlib.h>

typedef struct edit {
    size_t begin, end;
    GString *replacement;
} edit;

/* At one offset: the insertion, then the longest replacement. */
static int edit_compare(const void *left, const void *right)
{
    const edit *a = left, *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    if (a->end == b->end) return 0;
    return a->end == a->begin || (b->end != b->begin && a->end > b->end) ? -1 : 1;
}

/* # NUMBER "FILE" FLAGS, where 1 enters a file, 3 is a system header and 4 is extern "C". */
static bool marker_read(const char *at, source_line *next, GHashTable *system_headers)
{
    if (at[0] != '#' || at[1] != ' ' || !g_ascii_isdigit(at[2])) return false;
    char *after;
    next->number = (unsigned)strtoul(at + 2, &after, 10);
    token name = token_read(after);
    if (*after != ' ' || name.kind != TOKEN_QUOTED) return true;
    name.begin++, name.end--;
    next->file = pool_keep(g_strcompress(token_text(name)), g_free);
    /* Devices need that header's functions, wherever it is installed. */
    if (g_str_has_prefix(name.end, "\" 1 3") && !g_str_has_suffix(next->file, "/weft/skeletons.h"))
        g_hash_table_add(system_headers, (char *)next->file);
    next->in_system_header = g_hash_table_contains(system_headers, next->file);
    next->in_system_macro = !next->in_system_header && g_str_has_prefix(name.end, "\" 3 4");
    return true;
}

source *source_new(const char *text)
{
    source *s =
        NEW((source){.text = text, .size = strlen(text), .messages = text_new(), .reported = table_new()});
    s->lines = pool_keep(g_array_new(false, false, sizeof(source_line)), (GDestroyNotify)g_array_unref);
    s->edits = pool_keep(g_tree_new(edit_compare), (GDestroyNotify)g_tree_unref);
    GHashTable *system_headers = table_new();
    source_line next = {.file = "", .number = 1};
    for (const char *at = text; at;) {
        source_line line = next;
        line.offset = (size_t)(at - text);
        line.is_marker = marker_read(at, &next, system_headers);
        next.number += !line.is_marker;
        g_array_append_val(s->lines, line);
        at = strchr(at, '\n');
        if (at) at++;
    }
    return s;
}

const source_line *source_line_at(const source *s, size_t offset)
{
    guint low = 0, high = s->lines->len;
    while (high - low > 1) {
        guint middle = (low + high) / 2;
        *(g_array_index(s->lines, source_line, middle).offset <= offset ? &low : &high) = middle;
    }
    return &g_array_index(s->lines, source_line, low);
}

const char *source_plain(const source *s, size_t begin, size_t end)
{
    GString *plain = text_new();
    for (size_t at = begin; at < end; at++) {
        if (s->text[at] != '\n') {
            g_string_append_c(plain, s->text[at]);
            continue;
        }
        const source_line *before = source_line_at(s, at);
        while (s->text[at] && s->text[at + 1] == '#')
            at = (size_t)(strchrnul(s->text + at + 1, '\n') - s->text);
        const source_line *after = source_line_at(s, at + 1);
        bool joins = before->number == after->number && before->in_system_macro != after->in_system_macro;
        while (joins && at + 1 < end && s->text[at + 1] == ' ') at++;
        g_string_append_c(plain, joins ? ' ' : '\n');
    }
    return plain->str;
}

void source_diagnose(source *s, size_t offset, enum warning kind, const char *message)
{
    enum severity severity = warning_severity(kind, s->options);
    if (severity == SEVERITY_IGNORED) return;
    bool fails = severity == SEVERITY_ERROR;
    const source_line *line = source_line_at(s, offset);
    char *heading = format("%s:%u: %s", line->file, line->number, fails ? "error" : "warning");
    char *whole = format("%s: %s", heading, message);
    if (kind != WARNING_NONE)
        whole = format("%s [-W%s%s]", whole, fails ? "error=" : "", warning_names[kind]);
    if (g_hash_table_add(s->reported, kind == WARNING_NONE ? heading : whole))
        text_add(s->messages, "%s\n", whole);
    *(kind == WARNING_NONE ? &s->errors : &s->fatal_warnings) += fails;
}

void source_report(source *s, size_t offset, bool is_error, const char *message)
{
    source_diagnose(s, offset, is_error ? WARNING_NONE : WARNING_UNREADABLE, message);
}

void source_edit(source *s, size_t begin, size_t end, const char *replacement)
{
    edit *e = begin == end ? g_tree_lookup(s->edits, &(edit){begin, end, NULL}) : NULL;
    if (!e) e = NEW((edit){begin, end, text_new()});
    g_string_append(e->replacement, replacement);
    g_tree_replace(s->edits, e, e);
}

static const char *marker_write(const source_line *line, bool quiet)
{
    return format("\n# %u %s%s\n", line->number, quote(line->file), quiet ? " 3" : "");
}

const char *source_marker(const source *s, size_t offset)
{
    const source_line *line = source_line_at(s, offset);
    return marker_write(line, line->in_system_header);
}

const char *source_generated(const source *s, size_t offset, const char *code)
{
    const char *marker = marker_write(source_line_at(s, offset), true);
    GString *marked = text_new();
    for (const char *at = code, *end; *at; at = end + (*end == '\n')) {
        end = strchrnul(at, '\n');
        g_string_append(marked, marker);
        g_string_append_len(marked, at, end - at);
    }
    return marked->str;
}

const char *source_render(const source *s, size_t begin, size_t end)
{
    GString *out = text_new();
    size_t at = begin;
    for (GTreeNode *n = g_tree_lower_bound(s->edits, &(edit){begin, begin, NULL}); n;
         n = g_tree_node_next(n)) {
        const edit *e = g_tree_node_value(n);
        if (e->begin >= end) break;
        if (e->begin < at || e->end > end) continue;
        g_string_append_len(out, s->text + at, (gssize)(e->begin - at));
        g_string_append(out, e->replacement->str);
        if (strchr(e->replacement->str, '\n') || memchr(s->text + e->begin, '\n', e->end - e->begin))
            g_string_append(out, source_marker(s, e->end));
        at = e->end;
    }
    return g_string_append_len(out, s->text + at, (gssize)(end - at))->str;
}
