#include "syntax/mask.h"

#include "syntax/clause.h"
#include "text/token.h"

typedef struct body {
    char *begin, *end; /* inside the braces */
    bool stays;
} body;

typedef struct masker {
    const source *source;
    char *text;
    list *bodies, *staying;
    GHashTable *by_name, *tasks;
    GString *word;
} masker;

static void *word_look_up(masker *m, GHashTable *table, token t)
{
    if (t.kind != TOKEN_WORD) return NULL;
    return g_hash_table_lookup(
        table, g_string_append_len(g_string_truncate(m->word, 0), t.begin, t.end - t.begin)->str);
}

static void body_keep(masker *m, body *b)
{
    if (!b || b->stays) return;
    b->stays = true;
    list_add(m->staying, b);
}

/* Returns the closing brace. */
static token body_read(masker *m, token name, token open, const list *directives, size_t *next)
{
    bool matters = word_look_up(m, m->tasks, name);
    token t = open;
    for (int depth = 1; depth > 0 && t.kind != TOKEN_END; depth += token_nesting(t)) {
        t = token_read(t.end);
        matters = matters || word_look_up(m, m->tasks, t);
    }
    for (const directive *d; (d = list_at(directives, *next)) && m->text + d->begin < t.begin; ++*next)
        matters |= m->text + d->end > open.begin;

    body *b = NEW((body){(char *)open.end, (char *)t.begin, false});
    list_add(m->bodies, b);
    if (matters) body_keep(m, b);
    if (!source_line_at(m->source, (size_t)(name.begin - m->text))->in_system_header)
        g_hash_table_insert(m->by_name, (char *)token_text(name), b);
    return t;
}

static void bodies_find(masker *m, const list *directives)
{
    size_t next = 0;
    token name = token_read("");
    for (token t = token_read(strchrnul(m->text, '\n')); t.kind != TOKEN_END;
         name = t, t = token_read(t.end)) {
        if (token_nesting(t) <= 0) continue;
        bool is_list =
            token_is(t, "(") && name.kind == TOKEN_WORD && !g_str_has_prefix(name.begin, "__attribute");
        t = token_closing(t);
        if (is_list && token_is(token_read(t.end), "{"))
            t = body_read(m, name, token_read(t.end), directives, &next);
    }
}

/* Line markers stay, since they pair up across functions. */
static void body_empty(const body *b)
{
    for (char *at = b->begin, *end; at < b->end; at = end + 1) {
        end = MIN(strchrnul(at, '\n'), b->end);
        if (*at != '#') memset(at, ' ', (size_t)(end - at));
    }
}

const char *source_mask(const source *s, const list *directives, bool from_gcc)
{
    masker m = {s, format("%s", s->text), list_new(), list_new(), table_new(), table_new(), text_new()};
    EACH (directive, d, directives) {
        if (d->function) g_hash_table_add(m.tasks, (char *)d->function);
    }
    g_hash_table_add(m.tasks, "weft_skeleton_");
    g_hash_table_add(m.tasks, "weft_term_");
    bodies_find(&m, directives);
    EACH (body, b, m.staying) {
        for (token t = token_read(b->begin); t.begin < b->end; t = token_read(t.end)) {
            body_keep(&m, word_look_up(&m, m.by_name, t));
            if (from_gcc && *t.begin == '_' && strncmp(t.begin, "__atomic_", strlen("__atomic_")) == 0)
                m.text[t.begin - m.text + strlen("__")] = 'A';
        }
    }
    EACH (body, b, m.bodies) {
        if (!b->stays) body_empty(b);
    }
    return m.text;
}
