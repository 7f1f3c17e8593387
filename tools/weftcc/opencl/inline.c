/* OpenCL C has no statement expressions. Their statements become operands of commas, and their variables are
 * declared at the start of the function. */
#include "opencl/internal.h"

static const char *statement_inline(gen_scope *s, const node *n);

static const char *declarator_inline(gen_scope *s, const node *n)
{
    const variable *v = n->variable;
    const node *value = node_initializer(n);
    if (clang_Cursor_hasAttrs(n->cursor) && strstr(node_text(n->parent), "cleanup"))
        gen_refuse(n, "the cleanup attribute");
    if (value && variable_is_array(v)) return gen_refuse(n, "an array with a value inside an expression");
    bool is_pointer = type_points(v->type) && !variable_is_array(v);
    const gen_pointer *p = is_pointer ? gen_pointer_variable(s, v, n) : NULL;
    const char *name = gen_scope_declare(s, v);
    if (g_hash_table_add(s->names, format("hoisted %s", name)))
        text_add(
            s->hoisted, "%s;\n",
            p ? format("%s %s *%s", p->space, gen_type(s->unit, type_element(type_target(v->type)), n), name)
              : gen_declare(s->unit, n->type, name, n));
    if (!value) return "(void)0";
    if (p) return format("%s = %s", name, gen_pointer_assign(s, p, value));
    const char *cast =
        value->kind == CXCursor_InitListExpr ? format("(%s)", gen_type(s->unit, n->type, n)) : "";
    return format("%s = %s%s", name, cast, gen_print(s, value));
}

static const char *sequence_inline(gen_scope *s, const node *n)
{
    list *parts = list_new();
    EACH (node, child, n->children) {
        if (n->kind != CXCursor_DeclStmt)
            list_add(parts, statement_inline(s, child));
        else if (child->variable && !child->variable->is_static)
            list_add(parts, declarator_inline(s, child));
    }
    return parts->len ? format("(%s)", list_join(parts, ", ")) : "(void)0";
}

static const char *statement_inline(gen_scope *s, const node *n)
{
    if (!n) return "(void)0";
    if (n->directive || atomic_read(n))
        return gen_refuse(n, "a pragma inside an expression; make it a function");
    if (clang_isExpression(n->kind)) return format("(%s)", gen_print(s, n));
    if (n->kind == CXCursor_CompoundStmt || n->kind == CXCursor_DeclStmt || n->kind == CXCursor_NullStmt)
        return sequence_inline(s, n);
    if (n->kind != CXCursor_IfStmt)
        return gen_refuse(n, "a loop or a jump inside an expression; make it a function");
    const char *test = gen_print(s, node_child(n, 0)), *then = statement_inline(s, node_child(n, 1));
    return format("((%s) != 0 ? (void)%s : (void)%s)", test, then, statement_inline(s, node_child(n, 2)));
}

const char *gen_statement_expression(gen_scope *s, const node *n)
{
    const char *text = statement_inline(s, node_last(n));
    return type_kind(n->type) == CXType_Void ? format("((void)%s)", text) : text;
}
