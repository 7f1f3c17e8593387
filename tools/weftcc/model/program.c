/* Ties each directive to its probe and to what it stands before, and makes the tasks. */
#include "model/layout.h"
#include "model/openmp.h"
#include "model/task.h"
#include "text/token.h"

static void directive_error(const program *p, const directive *d, const char *message)
{
    source_report(p->tree->source, d->begin, true, message);
}

static bool probe_attach(const program *p, directive *d, node *probe, const node *expressions)
{
    const complaint *c = tree_complaint_in(p->tree, d->begin, d->end);
    if (c || (expressions->children ? expressions->children->len : 0) != d->expressions->len) {
        directive_error(p, d, format("in this pragma: %s", c ? c->message : "an expression is not valid"));
        return false;
    }
    EACH (expression, e, d->expressions) e->node = node_last(node_child(expressions, INDEX(e)));
    EACH (expression, e, d->shared) {
        if (node_strip(e->node)->variable) continue;
        directive_error(p, d, format("'shared' takes variables, and '%s' is not one", e->text));
        return false;
    }
    d->node = probe;
    probe->directive = d;
    return true;
}

static task *task_add(program *p, directive *d, const char *name)
{
    d->task = NEW((task){.name = name,
                         .directive = d,
                         .versions = list_new(),
                         .parameters = list_new(),
                         .variables = list_new(),
                         .inputs = list_new(),
                         .static_reads = list_new(),
                         .slots = list_new()});
    list_add(p->tasks, d->task);
    return d->task;
}

static CXCursor function_parameter(CXCursor function, size_t index)
{
    return clang_Cursor_getArgument(function, (unsigned)index);
}

static bool parameters_alias(tree *tr, CXCursor function, const task *t)
{
    if (clang_Cursor_getNumArguments(function) != (int)t->variables->len) return false;
    EACH (variable, v, t->variables) {
        CXCursor other = function_parameter(function, INDEX(v));
        if (!type_equal(clang_getCursorType(other), v->type)) return false;
        tree_alias(tr, other, v);
    }
    return true;
}

static const char *function_fault(const directive *d, const declaration *next)
{
    if (!next || next->cursor.kind != CXCursor_FunctionDecl || !same(cursor_name(next->cursor), d->function))
        return "outside a function, 'task' must stand before a function's definition or prototype";
    CXType type = clang_getCursorType(next->cursor);
    if (type_kind(clang_getResultType(type)) != CXType_Void)
        return format("'%s' runs later, so it must return void; give its result an 'out' parameter",
                      d->function);
    if (type_kind(type) == CXType_FunctionProto && clang_isFunctionTypeVariadic(type))
        return "a task cannot take a variable number of arguments; pass an array";
    CXCursor definition = clang_getCursorDefinition(next->cursor);
    if (clang_Cursor_isFunctionInlined(definition) &&
        clang_getCursorLinkage(definition) == CXLinkage_External)
        return "an inline task must also be static";
    return NULL;
}

static task *function_task_make(program *p, directive *d, CXCursor function)
{
    task *t = task_add(p, d, d->function);
    t->cursor = function;
    g_hash_table_insert(p->functions, (char *)t->name, t);
    for (int i = 0; i < clang_Cursor_getNumArguments(d->node->cursor); i++) {
        variable *v = tree_variable(p->tree, function_parameter(d->node->cursor, (size_t)i));
        if (!*v->name) directive_error(p, d, "every parameter of a task needs a name");
        list_add(t->variables, v);
        list_add(t->parameters, NEW((parameter){.variable = v, .name = v->name}));
    }
    t->sections = sections_resolve(d, t);
    return t;
}

static void version_add(program *p, task *t, const directive *d, CXCursor function)
{
    EACH (version, earlier, t->versions) {
        if (!same(earlier->function, d->function)) continue;
        if (earlier->directive->devices != d->devices || !same(earlier->directive->file, d->file) ||
            !earlier->directive->condition != !d->condition ||
            !earlier->directive->priority != !d->priority ||
            !earlier->directive->on_device != !d->on_device || !same(earlier->directive->name, d->name))
            directive_error(
                p, d,
                format("this differs from the earlier pragma on '%s'; keep only the one on the prototype",
                       d->function));
        return;
    }
    g_hash_table_add(p->versions, (char *)d->function);
    CXCursor defined = clang_getCursorDefinition(function);
    if (!clang_Cursor_isNull(defined)) parameters_alias(p->tree, defined, t);
    const node *definition = tree_definition(p->tree, function);
    if (!definition && !clang_Cursor_isNull(defined))
        directive_error(p, d,
                        format("'%s' is defined in a system header, so it cannot be a task; call it from one",
                               d->function));
    list_add(t->versions,
             NEW((version){d, d->function, definition, definition ? node_last(definition) : NULL}));
}

static void function_directive_read(program *p, directive *d)
{
    declaration *probe = tree_declaration_at(p->tree, d->begin);
    const declaration *next = tree_declaration_after(p->tree, d->end);
    const char *fault = function_fault(d, probe && probe->begin == d->begin ? next : NULL);
    const char *name = d->implements ? d->implements : d->function;
    task *t = g_hash_table_lookup(p->functions, name);
    if (!fault && d->implements && (!t || same(name, d->function)))
        fault =
            format("'%s' is not a task declared before this one; put its pragma and prototype first", name);
    if (!fault && t && probe && !parameters_alias(p->tree, probe->cursor, t))
        fault = format("the parameters of '%s' differ from those of '%s'; give both the same types",
                       d->function, name);
    if (fault || !probe || !next) {
        directive_error(p, d, fault);
        return;
    }
    node *n = tree_node(p->tree, probe);
    if (!probe_attach(p, d, n, node_last(n))) return;
    if (!t)
        t = function_task_make(p, d, next->cursor);
    else if ((d->operands->len || !d->implements) &&
             !same(sections_key(sections_resolve(d, t)), sections_key(t->sections)))
        directive_error(
            p, d,
            format("the data clauses differ from the earlier pragma on '%s'; keep only the first", name));
    version_add(p, t, d, next->cursor);
}

static void statement_task_make(program *p, directive *d, const node *function)
{
    if (d->implements || d->file) {
        directive_error(p, d,
                        format("'%s' is for functions, not statements; move the statement to a function",
                               d->file ? "opencl" : "implements"));
        return;
    }
    if (clang_Cursor_isFunctionInlined(function->cursor) &&
        clang_getCursorLinkage(function->cursor) == CXLinkage_External)
        directive_error(p, d, "an inline function that holds a task must also be static");
    const source_line *line = source_line_at(p->tree->source, d->begin);
    const char *name = format("%s_line%u", cursor_name(function->cursor), line->number);
    const task *previous = list_last(p->tasks);
    if (previous && g_str_has_prefix(previous->name, name)) name = format("%s_%u", name, p->tasks->len);
    task *t = task_add(p, d, name);
    t->outer = task_around(d->node);
    list_add(t->versions, NEW((version){d, NULL, node_last(d->node), node_last(d->node)}));
    t->sections = sections_resolve(d, t->outer);
    layout_capture(p, t);
    layout_make(p, t);
}

static node *probe_find(node *n, size_t offset)
{
    if (n->kind == CXCursor_IfStmt && n->begin == offset) return n;
    node *child = list_at(n->children, list_count_up_to(n->children, offsetof(node, begin), offset) - 1);
    return child && node_holds(child, offset) ? probe_find(child, offset) : NULL;
}

static bool complaint_is_in_pragma(const program *p, const complaint *c)
{
    EACH (directive, d, p->directives) {
        if (d->begin <= c->offset && c->offset < d->end) return true;
    }
    return false;
}

static void statement_directive_read(program *p, directive *d)
{
    declaration *around = tree_declaration_at(p->tree, d->begin);
    node *function = around && d->begin < around->end ? tree_node(p->tree, around) : NULL;
    node *probe = function ? probe_find(function, d->begin) : NULL;
    const complaint *c = function ? tree_complaint_in(p->tree, function->begin, function->end) : NULL;
    if (c && (c->offset < d->begin || c->offset >= d->end)) {
        if (c->offset == (size_t)(token_read(p->tree->source->text + d->end).begin - p->tree->source->text))
            directive_error(p, d, "a statement must follow this pragma, and a declaration is not one");
        else if (!complaint_is_in_pragma(p, c))
            source_report(p->tree->source, c->offset, true,
                          format("weftcc cannot read this function, which has a pragma: %s", c->message));
        return;
    }
    if (!probe || probe->children->len != 3) {
        directive_error(
            p, d, c ? format("in this pragma: %s", c->message) : "this pragma belongs before a statement");
        return;
    }
    if (!probe_attach(p, d, probe, node_child(probe, 1))) return;

    const node *parent = probe->parent;
    while (parent->kind == CXCursor_LabelStmt || parent->kind == CXCursor_CaseStmt ||
           parent->kind == CXCursor_DefaultStmt)
        parent = parent->parent;
    if (d->kind == DIRECTIVE_WAIT && parent->kind != CXCursor_CompoundStmt)
        directive_error(p, d,
                        "'wait' is not a statement to other compilers, so it needs braces around it here");
    if (d->kind == DIRECTIVE_FOR && node_last(probe)->kind != CXCursor_ForStmt)
        directive_error(p, d, "a for loop must follow '#pragma weft for'");
    if (d->kind == DIRECTIVE_TASK) statement_task_make(p, d, function);
}

program *program_read(tree *t, list *directives, bool has_openmp)
{
    program *p =
        NEW((program){t, directives, list_new(), NULL, table_new(), table_new(), table_new(), table_new()});
    EACH (directive, d, directives) {
        if (d->function) function_directive_read(p, d);
    }
    /* This builds trees, which must not come before the parameters' aliases. */
    p->omp_pragmas = omp_pragmas_read(t, has_openmp);
    EACH (task, each, p->tasks) layout_make(p, each);
    EACH (directive, d, directives) {
        if (!d->function) statement_directive_read(p, d);
    }
    /* Those made so far know nothing of the statement tasks. */
    g_hash_table_remove_all(p->summaries);
    return p;
}
