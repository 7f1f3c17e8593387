/* Statement tasks and waits. A task's statement moves to a function after the one that it was in. */
#include "host/host.h"
#include "model/openmp.h"
#include "model/spelling.h"
#include "text/token.h"

enum { DEEPEST_INDENT = 8, LARGEST_WATCHED = 1024 };

static void function_name_keep(host *h, const node *body)
{
    const char *text = h->source->text;
    for (token t = token_read(text + body->begin); t.begin < text + body->end; t = token_read(t.end))
        if (*t.begin == '_' && among(token_text(t), "__func__ __FUNCTION__ __PRETTY_FUNCTION__"))
            source_edit(h->source, (size_t)(t.begin - text), (size_t)(t.end - text),
                        quote(cursor_name(node_root(body)->cursor)));
}

static void omp_clauses_rename(host *h, const task *t)
{
    list *pragmas = omp_pragmas_in(h->program, t);
    EACH (omp_pragma, o, pragmas) {
        if (omp_is_in_inner_task(h->program, t, o)) continue;
        EACH (omp_mention, m, o->mentions) {
            const parameter *p = omp_parameter(t, m);
            if (p && parameter_is_pointer_in_body(p) && omp_takes_expression(m))
                source_edit(h->source, m->reference->begin, m->reference->end, format("(*%s)", p->name));
        }
    }
}

void statement_task_rename(host *h, const task *t)
{
    const node *body = task_own_version(t)->body;
    function_name_keep(h, body);
    omp_clauses_rename(h, t);
    for (const node *n = body; n;) {
        const char *changed = spelling_change(n, t);
        if (changed) source_edit(h->source, n->begin, n->end, changed);
        n = changed || (n->directive && n->directive->task) ? node_after(n, body) : node_next(n, body);
    }
}

static const char *parameter_declare(const parameter *p, bool restricts)
{
    list *extents = list_new(), *declared = list_new();
    EACH (quantity, extent, p->extents) {
        list_add(extents, format("weft_value%u", extent->slot->arg));
        list_add(declared, format("long %s", (char *)list_last(extents)));
    }
    const char *name = format("%s%s%s%s", parameter_is_indirect(p) ? "*" : "",
                              restricts && parameter_is_unaliased(p) ? "__restrict " : "",
                              p->is_copied_in ? "weft_shared_" : "", p->name);
    const char *text = spelling_declare_variable(p->variable, name, extents);
    if (!text)
        node_error(p->reference,
                   "a task cannot use '%s', whose type has no name at file scope; declare the type there",
                   p->name);
    list_add(declared, text ? text : "");
    return list_join(declared, ", ");
}

const char *statement_parameters(const task *t, bool restricts, const char **locals)
{
    list *parameters = list_new();
    GString *privates = text_new();
    EACH (parameter, p, t->parameters) {
        if (p->passing == PASS_PRIVATE)
            text_add(privates, "    %s;\n", parameter_declare(p, restricts));
        else
            list_add(parameters, parameter_declare(p, restricts));
    }
    *locals = privates->str;
    return list_join(parameters, ", ");
}

/* Keeps the compiler from calling unused what only the task uses, and has it confirm a type that Clang may
 * know under another name. */
static const char *mentions_write(const task *t)
{
    GString *text = text_new();
    EACH (parameter, p, t->parameters) {
        const char *name = spelling_of(p->reference, t->outer),
                   *type = spelling_declare_variable(p->variable, "", NULL);
        if (p->passing == PASS_PRIVATE) text_add(text, "(void)sizeof %s;\n", name);
        if (type && strstr(type, "long double"))
            text_add(text,
                     "_Static_assert(__builtin_types_compatible_p(__typeof__(%s), %s), \"weftcc does not "
                     "know this variable's type\");\n",
                     name, type);
    }
    WALK (n, task_own_version(t)->body) {
        if (n->kind == CXCursor_TypeRef && spelling_change(n, t))
            text_add(text, "(void)sizeof(%s *);\n", spelling_of(n, t->outer));
    }
    return text->str;
}

/* In braces, and indented like the line at `offset`. */
static const char *block_at(const host *h, size_t offset, const char *statements)
{
    const char *block = format("{\n%s}", text_indent(statements));
    size_t blanks = strspn(h->source->text + source_line_at(h->source, offset)->offset, " ");
    for (size_t level = 0; level < MIN(blanks / 4, DEEPEST_INDENT); level++) block = text_indent(block);
    return block;
}

static void copies_in_write(const task *t, GString *before, GString *after)
{
    EACH (parameter, p, t->parameters) {
        if (!p->is_copied_in) continue;
        text_add(before, "    __typeof__(*weft_shared_%1$s) %1$s = *weft_shared_%1$s;\n", p->name);
        EACH (section, s, t->sections) {
            if (s->place->variable == p->variable && !place_pointers(s->place) && s->mode != MODE_IN)
                text_add(after, "    *weft_shared_%1$s = %1$s;\n", p->name);
        }
    }
}

/* Adds what the body's function does before and after the user's statement. */
static void watches_write(const task *t, GString *before, GString *after)
{
    EACH (parameter, p, t->parameters) {
        long size = type_size(p->variable->type);
        if (!p->is_watched || size <= 0 || size > LARGEST_WATCHED) continue;
        const char *copy = format("(const void *)%s%s", parameter_is_indirect(p) ? "" : "&", p->name);
        text_add(before,
                 "    char weft_was_%1$s[sizeof %3$s%1$s];\n    __builtin_memcpy(weft_was_%1$s, %2$s, sizeof "
                 "weft_was_%1$s);\n",
                 p->name, copy, parameter_is_indirect(p) ? "*" : "");
        text_add(after,
                 "    if (__builtin_memcmp(weft_was_%1$s, %2$s, sizeof weft_was_%1$s))\n"
                 "        weft_fail(\"a call changed its copy of '%1$s'; name it in 'out' or 'inout'\");\n",
                 p->name, copy);
    }
}

void statement_task_write(host *h, const task *t)
{
    const directive *d = t->directive;
    const node *body = task_own_version(t)->body, *function = node_root(body);
    const char *locals, *parameters = statement_parameters(t, true, &locals);
    list *arguments = list_new();
    EACH (parameter, p, t->parameters) {
        if (p->passing == PASS_PRIVATE) continue;
        EACH (quantity, extent, p->extents) list_add(arguments, extent->text);
        list_add(arguments, format("%s%s", parameter_is_indirect(p) ? "&" : "",
                                   spelling_operand(p->reference, t->outer)));
    }
    const char *name = format("weft_body_%s", t->name);
    const char *head = format("static void %s(%s)", name, *parameters ? parameters : "void");
    size_t end = node_statement_end(body);
    GString *before = g_string_append(text_new(), locals), *after = text_new();
    copies_in_write(t, before, after);
    watches_write(t, before, after);
    const char *moved =
        format("%s%s%s%s", source_generated(h->source, d->begin, format("%s\n{\n%s", head, before->str)),
               source_marker(h->source, d->end), source_render(h->source, d->end, end),
               source_generated(h->source, end - 1, format("%s}", after->str)));
    source_edit(h->source, function->end, function->end, moved);
    source_edit(h->source, function->begin, function->begin,
                source_generated(h->source, d->begin,
                                 format("%s;\nstatic weft_kernel weft_kernel_%s;", head, t->name)));
    kernel_object_write(h, t, name);

    const char *call = format("%s(%s)", name, list_join(arguments, ", "));
    const char *submission =
        format("%s%s", submission_write(h, t, site_of(h, d->begin), call), mentions_write(t));
    source_edit(
        h->source, d->begin, end,
        source_generated(h->source, d->begin,
                         block_at(h, body->directive ? node_last(body)->begin : body->begin, submission)));
}

void wait_write(host *h, const directive *d)
{
    const char *site = site_of(h, d->begin);
    const char *code = d->operands->len
                           ? block_at(h, d->node->parent->end - 1,
                                      waiting_write(h, sections_resolve(d, task_around(d->node)), site))
                           : format("weft_require_(weft_wait(), %s);", site);
    source_edit(h->source, d->begin, d->end, source_generated(h->source, d->begin, text_indent(code)));
}
