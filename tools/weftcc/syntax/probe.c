#include "syntax/probe.h"

#define EXPANSION_MARK "weft_pragma_follows_"

typedef struct pragma {
    size_t begin, end; /* of its line */
    const char *text;  /* after "weft" */
} pragma;

const char *pragma_words(const char *line)
{
    if (!g_str_has_prefix(line, "#pragma ")) return NULL;
    token name = token_read(line + strlen("#pragma"));
    return token_is(name, "weft") && name.end <= strchrnul(line, '\n') ? name.end : NULL;
}

bool probes_needed(const char *preprocessed)
{
    for (const char *at = preprocessed; (at = strstr(at, "\n#pragma ")); at++)
        if (pragma_words(at + 1)) return true;
    return strstr(preprocessed, "\n#define WEFT_SKELETONS_H");
}

static bool line_defines(const char *line)
{
    return *line == '#' && (g_str_has_prefix(line, "#define ") || g_str_has_prefix(line, "#undef "));
}

static bool text_has_macro(const char *text, GHashTable *macros)
{
    for (token t = token_read(text); t.kind != TOKEN_END; t = token_read(t.end))
        if (t.kind == TOKEN_WORD && g_hash_table_contains(macros, token_text(t))) return true;
    return false;
}

/* Compilers leave macros in unknown pragmas alone. `replay` gets the definitions with the pragmas as
 * ordinary text among them, and stays empty if no pragma names a macro. */
static list *pragmas_find(const source *raw, GString *replay)
{
    list *pragmas = list_new();
    GHashTable *macros = table_new();
    bool has_macro = false;
    for (const char *at = raw->text, *end; *at; at = end + (*end == '\n')) {
        end = strchrnul(at, '\n');
        const char *words = pragma_words(at);
        if (line_defines(at)) {
            g_hash_table_add(macros, (char *)token_text(token_read(strchr(at, ' '))));
            g_string_append_c(g_string_append_len(replay, at, end - at), '\n');
        } else if (words) {
            pragma *p = NEW((pragma){(size_t)(at - raw->text), (size_t)(end - raw->text),
                                     format("%.*s", (int)(end - words), words)});
            list_add(pragmas, p);
            text_add(replay, "%s" EXPANSION_MARK " %s\n", source_marker(raw, p->begin), p->text);
            has_macro |= text_has_macro(p->text, macros);
        }
    }
    if (!has_macro) g_string_truncate(replay, 0);
    return pragmas;
}

static void pragmas_expand(source *raw, const list *pragmas, const char *expanded)
{
    char **parts =
        pool_keep(g_strsplit(expanded ? expanded : "", EXPANSION_MARK, 0), (GDestroyNotify)g_strfreev);
    bool complete = g_strv_length(parts) == pragmas->len + 1;
    EACH (pragma, p, pragmas) {
        if (!complete) {
            source_report(raw, p->begin, true, "the macros in this file's pragmas do not expand");
            return;
        }
        p->text = g_strdelimit(parts[INDEX(p) + 1], "\n", ' ');
    }
}

/* The name that the function declaration at `at` declares, which its parameters follow; or the end. */
static token declaration_name(const char *at)
{
    token t = token_read(at);
    for (; t.kind == TOKEN_WORD || token_is(t, "*") || token_is(t, "["); t = token_read(t.end)) {
        token next = token_read(t.end);
        if (token_is(t, "[")) {
            t = token_closing(t);
        } else if (t.kind == TOKEN_WORD && token_is(next, "(")) {
            if (!among(token_text(t), "__attribute__ __attribute __declspec")) return t;
            t = token_closing(next);
        }
    }
    return (token){TOKEN_END, t.begin, t.begin};
}

const char *declaration_parameters(const source *s, token name)
{
    token open = token_read(name.end), close = token_closing(open);
    char *text = format("%s", source_plain(s, (size_t)(open.end - s->text), (size_t)(close.begin - s->text)));
    g_strstrip(g_strdelimit(text, "\n", ' '));
    return same(text, "void") ? "" : text;
}

/* Returns what is wrong, if anything. */
static const char *probe_write(GString *out, directive *d, const source *raw, size_t after, bool in_function)
{
    d->begin = out->len;
    token next = token_read(raw->text + after);
    if (!in_function) {
        if (d->kind != DIRECTIVE_TASK) return "this pragma belongs inside a function";
        token name = declaration_name(raw->text + after);
        if (name.kind == TOKEN_END || token_is(name, "void") || token_is(next, "typedef"))
            return "outside a function, 'task' must stand before a function's definition or prototype";
        d->function = token_text(name);
        const char *parameters = declaration_parameters(raw, name);
        text_add(out, "void weft_probe_%zu(%s) {", d->begin, *parameters ? parameters : "void");
    } else if (d->kind != DIRECTIVE_WAIT && token_is(next, "}")) {
        return "a statement must follow this pragma";
    } else {
        g_string_append(out, "if (0) {");
    }
    EACH (expression, e, d->expressions) text_add(out, " (void)(%s);", e->text);
    g_string_append(out, in_function ? d->kind == DIRECTIVE_WAIT ? " } else;" : " } else" : " }");
    d->end = out->len;
    return NULL;
}

static void text_copy_without_definitions(GString *out, const char *at, const char *limit)
{
    for (const char *end; at < limit; at = end + 1) {
        end = strchrnul(at, '\n');
        if (!line_defines(at)) g_string_append_len(out, at, end - at);
        g_string_append_c(out, '\n');
    }
}

source *probes_insert(const char *preprocessed, preprocess_function *preprocess, void *context,
                      list *directives)
{
    source *raw = source_new(preprocessed);
    GString *replay = text_new(), *out = text_new();
    list *pragmas = pragmas_find(raw, replay);
    if (replay->len) pragmas_expand(raw, pragmas, preprocess(replay->str, context));
    if (raw->errors) return raw;

    const char *copied = raw->text;
    token t = token_read(strchrnul(raw->text, '\n'));
    int depth = 0;
    EACH (pragma, p, pragmas) {
        for (; t.kind != TOKEN_END && t.begin < raw->text + p->begin; t = token_read(t.end))
            depth += token_nesting(t);
        text_copy_without_definitions(out, copied, raw->text + p->begin);
        copied = raw->text + p->end;
        const char *error;
        directive *d = directive_parse(p->text, &error);
        const pragma *next = list_at(pragmas, INDEX(p) + 1);
        if (d) error = probe_write(out, d, raw, p->end, depth > 0);
        if (!error && !depth && next && raw->text + next->begin < t.begin)
            error = "a function takes one pragma; continue a long one with a backslash";
        if (error) source_report(raw, p->begin, true, error);
        list_add(directives, d);
    }
    text_copy_without_definitions(out, copied, raw->text + raw->size);
    return raw->errors ? raw : source_new(out->str);
}
