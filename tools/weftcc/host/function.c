/* Function tasks. A call becomes one to an inline submitter, and the function's address that of an entry that
 * submits. An external task's symbol is that entry too, so callers that have not seen the pragma still
 * submit. */
#include "host/host.h"
#include "syntax/probe.h"

const char *function_parameters_at(const host *h, size_t offset)
{
    return declaration_parameters(h->source, token_read(h->source->text + offset));
}

/* The first at file scope that spells out the parameters. */
static const declaration *declaration_first(const host *h, const task *t)
{
    const tree *tr = h->program->tree;
    const declaration *own = tree_declaration_at(tr, cursor_offset(t->cursor));
    const declaration *d = tree_declaration_at(tr, cursor_offset(clang_getCanonicalCursor(t->cursor)));
    for (; d && d != own; d = tree_declaration_after(tr, d->begin)) {
        token name = token_read(h->source->text + cursor_offset(d->cursor));
        if (token_is(name, t->name) && token_is(token_read(name.end), "(") &&
            (!t->parameters->len || *declaration_parameters(h->source, name)))
            return d;
    }
    return own;
}

static const char *submitter_head(const host *h, const task *t, const char *parameters)
{
    return format("static __inline__ __attribute__((%sunused)) void\nweft_submit_%s(const char "
                  "*weft_file, long weft_line%s%s)",
                  h->optimises ? "always_inline, " : "", t->name, *parameters ? ", " : "", parameters);
}

static const char *entry_head(const task *t, const char *parameters, bool is_exported)
{
    bool is_hidden = clang_getCursorVisibility(t->cursor) == CXVisibility_Hidden;
    return format("%s void weft_entry_%s(%s)",
                  is_exported
                      ? format("__attribute__((visibility(\"%s\")))", is_hidden ? "hidden" : "default")
                      : "__attribute__((unused)) static",
                  t->name, *parameters ? parameters : "void");
}

static void declarations_insert(host *h, const task *t, bool is_exported)
{
    const declaration *first = declaration_first(h, t);
    const char *parameters =
        t->parameters->len ? function_parameters_at(h, cursor_offset(first->cursor)) : "";
    GString *code = text_new();
    text_add(code, "%s;\n%s", submitter_head(h, t, parameters), entry_head(t, parameters, is_exported));
    if (is_exported)
        text_add(code, " __asm__(\"%1$s\");\nvoid %1$s(%2$s) __asm__(\"weft_body_%1$s\")", t->name,
                 *parameters ? parameters : "void");
    source_edit(h->source, first->start, first->start,
                source_generated(h->source, t->directive->begin, format("%s;", code->str)));
}

void function_task_write(host *h, const task *t)
{
    const version *own = task_own_version(t);
    if (!t->is_referenced && !own->body && t->versions->len == 1) return;
    bool is_exported = own->body && clang_getCursorLinkage(t->cursor) == CXLinkage_External;
    declarations_insert(h, t, is_exported);
    kernel_object_write(h, t, t->name);
    implementations_write(h, t);

    list *names = list_new();
    EACH (parameter, p, t->parameters) list_add(names, p->name);
    const char *arguments = list_join(names, ", "),
               *parameters = function_parameters_at(h, cursor_offset(t->cursor));
    const char *submission =
        submission_write(h, t, "weft_file, weft_line", format("%s(%s)", t->name, arguments));
    const char *code =
        format("%s\n{\n%s}\n%s\n{\n    weft_submit_%s(%s%s%s);\n}", submitter_head(h, t, parameters),
               text_indent(submission), entry_head(t, parameters, is_exported), t->name,
               site_of(h, t->directive->begin), names->len ? ", " : "", arguments);
    g_string_append(h->tail, source_generated(h->source, t->directive->begin, code));
}

static void mention_redirect(host *h, task *t, token name)
{
    size_t begin = (size_t)(name.begin - h->source->text);
    token open = token_read(name.end);
    t->is_referenced = true;
    if (!token_is(open, "("))
        source_edit(h->source, begin, (size_t)(name.end - h->source->text), format("weft_entry_%s", t->name));
    else
        source_edit(h->source, begin, (size_t)(open.end - h->source->text),
                    format("weft_submit_%s(%s%s", t->name, site_of(h, begin),
                           token_is(token_read(open.end), ")") ? "" : ", "));
}

static void tree_redirect(host *h, const node *root)
{
    WALK (n, root) {
        if (n->kind != CXCursor_DeclRefExpr ||
            clang_getCursorReferenced(n->cursor).kind != CXCursor_FunctionDecl)
            continue;
        token name = token_read(h->source->text + n->begin);
        task *t = g_hash_table_lookup(h->program->functions, token_text(name));
        if (t) mention_redirect(h, t, name);
    }
}

/* Clang drops what it cannot read from its tree. There, a call is told by its looks. */
static void token_redirect(host *h, task *t, token name, token previous)
{
    if (token_is(previous, ".") || token_is(previous, "->")) return;
    if (token_is(token_read(name.end), "(") && !token_is(previous, "void"))
        mention_redirect(h, t, name);
    else
        source_report(
            h->source, (size_t)(name.begin - h->source->text), true,
            format("weftcc cannot read the code around '%s', and so cannot tell whether this is the task",
                   t->name));
}

void calls_redirect(host *h, list *functions)
{
    tree *tr = h->program->tree;
    GString *word = text_new();
    token previous = token_read("");
    const declaration *done = NULL;
    int depth = 0;
    for (token t = token_read(strchrnul(h->source->text, '\n')); t.kind != TOKEN_END;
         previous = t, t = token_read(t.end)) {
        depth += token_nesting(t);
        if (t.kind != TOKEN_WORD) continue;
        task *named = g_hash_table_lookup(
            h->program->functions,
            g_string_append_len(g_string_truncate(word, 0), t.begin, t.end - t.begin)->str);
        size_t offset = (size_t)(t.begin - h->source->text);
        declaration *d = named ? tree_declaration_at(tr, offset) : NULL;
        if (d && offset >= d->end) d = NULL;
        if (!named || (d && (d == done || offset == cursor_offset(d->cursor)))) continue;
        if (d && !tree_complaint_in(tr, d->begin, d->end)) {
            tree_redirect(h, tree_node(tr, d));
            list_add(functions, d->node);
            done = d;
        } else if (d || (depth > 0 && token_is(token_read(t.end), "("))) {
            token_redirect(h, named, t, previous);
        }
    }
}
