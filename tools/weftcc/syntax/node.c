#include "syntax/node.h"

#include "text/token.h"

static void node_report(const node *n, enum warning kind, const char *pattern, va_list arguments)
{
    source_diagnose(n->tree->source, n->begin, kind, pool_keep(g_strdup_vprintf(pattern, arguments), g_free));
}

void node_error(const node *n, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    node_report(n, WARNING_NONE, pattern, arguments);
    va_end(arguments);
}

void node_diagnose(const node *n, enum warning kind, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    node_report(n, kind, pattern, arguments);
    va_end(arguments);
}

void node_warning(const node *n, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    node_report(n, WARNING_SKELETON, pattern, arguments);
    va_end(arguments);
}

node *node_after(const node *n, const node *root)
{
    while (n != root && !n->sibling) n = n->parent;
    return n == root ? NULL : n->sibling;
}

node *node_next(const node *n, const node *root)
{
    return n->children ? node_child(n, 0) : node_after(n, root);
}

node *node_child(const node *n, size_t index)
{
    return list_at(n->children, index);
}

node *node_last(const node *n)
{
    return list_last(n->children);
}

node *node_root(const node *n)
{
    while (n->parent) n = n->parent;
    return (node *)n;
}

bool node_holds(const node *n, size_t offset)
{
    return n->begin <= offset && offset < n->end;
}

size_t node_statement_end(const node *n)
{
    switch (n->kind) {
    case CXCursor_CompoundStmt:
    case CXCursor_NullStmt:
    case CXCursor_DeclStmt:
        return n->end;
    case CXCursor_IfStmt:
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_LabelStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
    case CXCursor_UnexposedStmt:
        return n->children ? node_statement_end(node_last(n)) : n->end;
    default: {
        const char *text = n->tree->source->text;
        return (size_t)(token_read(text + n->end).end - text);
    }
    }
}

bool node_is_loop(const node *n)
{
    return n->kind == CXCursor_ForStmt || n->kind == CXCursor_WhileStmt || n->kind == CXCursor_DoStmt;
}

bool node_is_implicit_cast(const node *n)
{
    const node *only = n->kind == CXCursor_UnexposedExpr ? node_child(n, 0) : NULL;
    return only && !only->sibling && only->begin == n->begin && only->end == n->end;
}

static bool node_is_transparent(const node *n)
{
    return (n->kind == CXCursor_ParenExpr && n->children) || node_is_implicit_cast(n);
}

node *node_strip(const node *n)
{
    while (node_is_transparent(n)) n = node_child(n, 0);
    return (node *)n;
}

node *node_user(const node *n)
{
    do n = n->parent;
    while (n && node_is_transparent(n));
    return (node *)n;
}

const char *node_text(const node *n)
{
    return source_plain(n->tree->source, n->begin, n->end);
}

const char *node_operator(const node *n)
{
    if (n->kind != CXCursor_UnaryOperator && n->kind != CXCursor_BinaryOperator &&
        n->kind != CXCursor_CompoundAssignOperator)
        return "";
    const node *first = node_child(n, 0);
    if (!first) return "";
    if (!n->spelling)
        ((node *)n)->spelling =
            token_text(token_read(n->tree->source->text + (first->begin > n->begin ? n->begin : first->end)));
    return n->spelling;
}

bool node_is_unary(const node *n, const char *spelling)
{
    return n && n->kind == CXCursor_UnaryOperator && same(node_operator(n), spelling);
}

bool node_is_binary(const node *n, const char *spellings)
{
    return n && n->kind != CXCursor_UnaryOperator && among(node_operator(n), spellings);
}

bool node_is_arrow(const node *n)
{
    return n->kind == CXCursor_MemberRefExpr && n->children && type_points(node_child(n, 0)->type);
}

bool variable_is_array(const variable *v)
{
    return !v->is_parameter && type_is_array(v->type);
}

bool node_is_array(const node *n)
{
    n = node_strip(n);
    if (n->variable) return variable_is_array(n->variable);
    return type_is_array(n->type) &&
           (n->kind == CXCursor_MemberRefExpr || n->kind == CXCursor_ArraySubscriptExpr ||
            n->kind == CXCursor_CompoundLiteralExpr || n->kind == CXCursor_StringLiteral ||
            node_is_unary(n, "*"));
}

node *node_indexed(const node *n, node **index)
{
    *index = NULL;
    if (node_is_unary(n, "*")) return type_points(node_child(n, 0)->type) ? node_child(n, 0) : NULL;
    if (n->kind != CXCursor_ArraySubscriptExpr || !node_child(n, 1)) return NULL;
    bool reversed = type_points(node_child(n, 1)->type);
    *index = node_child(n, !reversed);
    return node_child(n, reversed);
}

node *node_assignment(const node *n)
{
    node *user = node_user(n);
    return user && operator_assigns(node_operator(user)) && node_strip(node_child(user, 0)) == n ? user
                                                                                                 : NULL;
}

static bool node_is_unevaluated(const node *n)
{
    while (n && n->kind != CXCursor_UnaryExpr && !clang_isStatement(n->kind)) n = n->parent;
    return n && n->kind == CXCursor_UnaryExpr;
}

bool node_only_gives_type(const node *n)
{
    return n->kind == CXCursor_UnaryExpr || n->kind == CXCursor_StaticAssert ||
           (n->parent && n->parent->kind == CXCursor_GenericSelectionExpr && n == node_child(n->parent, 0));
}

bool node_integer(const node *n, long *value)
{
    CXEvalResult result = type_is_integer(n->type) ? clang_Cursor_Evaluate(n->cursor) : NULL;
    if (!result) return false;
    bool known = clang_EvalResult_getKind(result) == CXEval_Int;
    if (known) *value = (long)clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return known;
}

CXCursor node_callee(const node *call)
{
    const node *name =
        call->kind == CXCursor_CallExpr && call->children ? node_strip(node_child(call, 0)) : NULL;
    CXCursor named = clang_getNullCursor();
    if (name && name->kind == CXCursor_DeclRefExpr) named = clang_getCursorReferenced(name->cursor);
    return named.kind == CXCursor_FunctionDecl ? named : clang_getNullCursor();
}

node *node_initializer(const node *declarator)
{
    return clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(declarator->cursor))
               ? NULL
               : node_last(declarator);
}

const char *variable_key(const variable *v)
{
    return format("v%zu", v->offset);
}

static const char *key_compute(const node *n)
{
    long value;
    node *index, *base = node_indexed(n, &index);
    if (n->variable) return variable_key(n->variable);
    if (base) return format("%s[%s]", node_key(base), index ? node_key(index) : "0");
    if (n->kind == CXCursor_MemberRefExpr && n->children)
        return format("%s%s.%s", node_key(node_child(n, 0)), node_is_arrow(n) ? "[0]" : "",
                      cursor_name(n->cursor));
    if (node_integer(n, &value)) return format("%ld", value);
    if (!n->children) return node_text(n);
    list *parts = list_new();
    EACH (node, child, n->children) list_add(parts, node_key(child));
    const char *kind = n->kind == CXCursor_CStyleCastExpr ? type_name(n->type) : node_operator(n);
    return format("%s(%s)", kind, list_join(parts, ","));
}

const char *node_key(const node *n)
{
    node *bare = node_strip(n);
    if (!bare->key) bare->key = key_compute(bare);
    return bare->key;
}

const char *node_print_children(const node *n, node_printer *print, void *context)
{
    const source *s = n->tree->source;
    GString *out = text_new();
    size_t at = n->begin;
    EACH (node, child, n->children) {
        if (child->begin < at || child->end > n->end) continue;
        text_add(out, "%s%s", source_plain(s, at, child->begin), print(child, context));
        at = child->end;
    }
    return g_string_append(out, source_plain(s, at, n->end))->str;
}

bool variable_changes_in(const variable *v, const node *region)
{
    EACH (node, n, v->references) {
        if (!node_holds(region, n->begin)) continue;
        node *part = n, *user = node_user(n), *index;
        while (user && ((user->kind == CXCursor_MemberRefExpr && !type_points(part->type)) ||
                        (node_is_array(part) && node_indexed(user, &index))))
            part = user, user = node_user(user);
        if (node_assignment(part) || node_is_unary(user, "&")) return true;
        if (!node_is_array(part) || node_is_unevaluated(part)) continue;
        while (part->parent != user) part = part->parent;
        if (!type_is_const(type_target(part->type))) return true;
    }
    return false;
}

bool variable_is_named_in(const variable *v, const node *region)
{
    WALK (n, region) {
        if (n->variable == v) return true;
    }
    return false;
}

bool variable_only_counts_in(const variable *v, const node *statement)
{
    if (v->is_static || !type_is_integer(v->type)) return false;
    EACH (node, reference, v->references) {
        const node *loop = reference;
        for (; loop; loop = loop->parent) {
            const node *first = loop->kind == CXCursor_ForStmt ? node_child(loop, 0) : NULL;
            if (node_is_binary(first, "=") && node_strip(node_child(first, 0))->variable == v &&
                !variable_is_named_in(v, node_last(first)))
                break;
        }
        if (!loop || (loop != statement && node_holds(loop, statement->begin))) return false;
    }
    return true;
}

const node *variable_origin(const variable *v)
{
    const node *initial = v->declaration && !v->is_parameter ? node_initializer(v->declaration) : NULL;
    if (initial && !node_is_null(initial)) return initial;
    EACH (node, n, v->references) {
        const node *assignment = node_assignment(n);
        if (node_is_binary(assignment, "=") && !node_is_null(node_last(assignment)))
            return node_last(assignment);
    }
    return NULL;
}

bool node_is_null(const node *n)
{
    long value;
    n = node_strip(n);
    if (n->kind == CXCursor_CStyleCastExpr && n->children) return node_is_null(node_last(n));
    return node_integer(n, &value) && value == 0;
}

bool node_is_pure(const node *root)
{
    WALK (n, root) {
        if (n->kind == CXCursor_CallExpr || operator_assigns(node_operator(n))) return false;
    }
    return true;
}
