#include "model/openmp.h"

#include "text/token.h"

static variable *local_find(const node *function, const char *name, size_t offset)
{
    variable *found = NULL;
    WALK (n, function) {
        if (!n->variable || n->kind == CXCursor_DeclRefExpr || n->begin > offset || !n->parent) continue;
        const node *scope = n->kind == CXCursor_ParmDecl ? n->parent : n->parent->parent;
        if (scope && node_holds(scope, offset) && same(cursor_name(n->cursor), name)) found = n->variable;
    }
    return found;
}

/* Such as `dynamic` in schedule(dynamic, n), and `max` in reduction(max: x). */
static bool word_is_keyword(const char *clause, token previous, token word, int depth)
{
    if (among(clause, "default defaultmap proc_bind critical order bind")) return true;
    if (token_is(previous, ".") || token_is(previous, "->")) return true;
    if (depth == 1 && token_is(token_read(word.end), ":")) return !among(clause, "linear aligned");
    return depth == 1 && among(clause, "schedule dist_schedule") && !token_is(previous, ",") &&
           among(token_text(word), "dynamic guided runtime");
}

/* `text` is a copy of the line at o->begin. */
static void clauses_read(omp_pragma *o, tree *tr, const node *function, const char *text, token t)
{
    int depth = 0;
    for (token previous = t; t.kind != TOKEN_END; previous = t, t = token_read(t.end)) {
        depth += token_nesting(t);
        if (t.kind != TOKEN_WORD) continue;
        if (!depth) list_add(o->words, token_text(t));
        const char *clause = list_last(o->words);
        o->defaults_to_private |= same(clause, "default") && among(token_text(t), "private firstprivate");
        if (!depth || !clause || word_is_keyword(clause, previous, t, depth)) continue;
        node *n = NEW((node){.tree = tr,
                             .kind = CXCursor_DeclRefExpr,
                             .cursor = clang_getNullCursor(),
                             .begin = o->begin + (size_t)(t.begin - text),
                             .end = o->begin + (size_t)(t.end - text)});
        n->variable = function ? local_find(function, token_text(t), o->begin) : NULL;
        if (n->variable) n->type = n->variable->type;
        list_add(o->mentions, NEW((omp_mention){clause, n}));
    }
}

static void threadprivate_mark(tree *t, const node *reference)
{
    variable *v = reference->variable;
    EACH (declaration, d, t->declarations) {
        if (!v && d->cursor.kind == CXCursor_VarDecl && same(cursor_name(d->cursor), node_text(reference)))
            v = tree_variable(t, d->cursor);
    }
    if (v) v->is_thread_local = true;
}

static omp_pragma *pragma_read(tree *t, size_t offset)
{
    const char *line = t->source->text + offset;
    if (!g_str_has_prefix(line + strspn(line, " "), "#pragma omp ")) return NULL;
    const char *text = format("%.*s", (int)(strchrnul(line, '\n') - line), line);
    token first = token_read(strstr(text, "omp") + strlen("omp"));
    omp_pragma *o = NEW((omp_pragma){
        .begin = offset, .construct = token_text(first), .words = list_new(), .mentions = list_new()});
    declaration *d = tree_declaration_at(t, offset);
    const node *function = d && offset < d->end ? tree_node(t, d) : NULL;
    clauses_read(o, t, function, text, first);
    WALK (n, function) {
        if (!o->statement && n->begin > offset) o->statement = n;
    }
    return o;
}

list *omp_pragmas_read(tree *t, bool has_openmp)
{
    bool has_simd = false;
    EACH (char, option, t->source->options) has_simd |= same(option, "-fopenmp-simd");
    list *pragmas = list_new();
    for (guint i = 0; i < t->source->lines->len; i++) {
        const source_line *line = &g_array_index(t->source->lines, source_line, i);
        omp_pragma *o = line->in_system_header ? NULL : pragma_read(t, line->offset);
        if (!o) continue;
        o->is_active = has_openmp || (has_simd && omp_has(o, "simd"));
        EACH (omp_mention, m, o->mentions) {
            if (o->is_active && same(m->clause, "threadprivate")) threadprivate_mark(t, m->reference);
        }
        list_add(pragmas, o);
    }
    return pragmas;
}

bool omp_has(const omp_pragma *o, const char *words)
{
    EACH (char, word, o->words) {
        if (among(word, words)) return true;
    }
    return false;
}

static bool pragma_is_in(const omp_pragma *o, const task *t)
{
    return !task_is_function(t) && o->begin > t->directive->begin && o->begin < t->directive->node->end;
}

list *omp_pragmas_in(const program *p, const task *t)
{
    list *inside = list_new();
    EACH (omp_pragma, o, p->omp_pragmas) {
        if (o->is_active && pragma_is_in(o, t)) list_add(inside, o);
    }
    return inside;
}

bool omp_is_in_inner_task(const program *p, const task *t, const omp_pragma *o)
{
    EACH (task, inner, p->tasks) {
        if (inner->outer == t && pragma_is_in(o, inner)) return true;
    }
    return false;
}

const omp_pragma *omp_team_around(const program *p, size_t offset)
{
    const omp_pragma *team = NULL;
    EACH (omp_pragma, o, p->omp_pragmas) {
        if (o->is_active && omp_has(o, "parallel teams") && o->statement && o->begin < offset &&
            offset < o->statement->end)
            team = o;
    }
    return team;
}

parameter *omp_parameter(const task *t, const omp_mention *m)
{
    if (m->reference->variable) return task_parameter(t, m->reference->variable);
    EACH (parameter, p, t->parameters) {
        if (!p->variable->is_local && same(p->name, node_text(m->reference))) return p;
    }
    return NULL;
}

bool omp_takes_expression(const omp_mention *m)
{
    return among(m->clause, "if final priority num_threads num_teams thread_limit schedule dist_schedule "
                            "grainsize num_tasks device filter depend");
}

bool omp_makes_private(const program *p, const task *t, const variable *v, const node *n)
{
    bool is_private = false;
    list *pragmas = omp_pragmas_in(p, t);
    EACH (omp_pragma, o, pragmas) {
        EACH (omp_mention, m, o->mentions) {
            if (m->reference->variable != v || !o->statement || !node_holds(o->statement, n->begin)) continue;
            if (same(m->clause, "lastprivate")) return false;
            is_private |= among(m->clause, "private firstprivate");
        }
    }
    return is_private;
}
