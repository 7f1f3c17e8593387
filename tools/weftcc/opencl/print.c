/* Expressions and statements. Most keep the user's text and layout; a kind that is not listed is refused. */
#include "model/simd.h"
#include "opencl/internal.h"
#include "text/token.h"

static const char *child_print(const node *n, void *scope)
{
    /* In `case'a':` or `return*p`, nothing else would part the child from the word before it. */
    bool follows_word = n->begin > n->parent->begin && g_ascii_isalpha(n->tree->source->text[n->begin - 1]);
    const char *text = gen_print(scope, n);
    return follows_word ? format(" %s", text) : text;
}

static const char *children_print(gen_scope *s, const node *n)
{
    return node_print_children(n, child_print, s);
}

const char *gen_operand(gen_scope *s, const node *n)
{
    const node *bare = n;
    while (node_is_implicit_cast(bare)) bare = node_child(bare, 0);
    bool is_loose = *node_operator(bare) || bare->kind == CXCursor_ConditionalOperator ||
                    bare->kind == CXCursor_CStyleCastExpr || bare->kind == CXCursor_CompoundLiteralExpr;
    return format(is_loose ? "(%s)" : "%s", gen_print(s, n));
}

bool gen_is_discarded(const node *n)
{
    const node *user = n->parent;
    if (user->kind == CXCursor_CStyleCastExpr) return type_kind(user->type) == CXType_Void;
    if (user->kind == CXCursor_ParenExpr || node_is_binary(user, ","))
        return n->sibling || gen_is_discarded(user);
    if (user->kind == CXCursor_CompoundStmt && user->parent->kind == CXCursor_StmtExpr)
        return n->sibling || gen_is_discarded(user->parent);
    if (user->kind == CXCursor_IfStmt) return n != node_child(user, 0);
    if (user->kind == CXCursor_DoStmt) return n->sibling != NULL;
    return user->kind == CXCursor_CompoundStmt ||
           (clang_isStatement(user->kind) && user->kind != CXCursor_ReturnStmt && !n->sibling);
}

/* C takes an array for one of variable length even if its sizes are const variables. */
static const char *variable_declare(gen_scope *s, const node *n)
{
    const char *name = gen_scope_declare(s, n->variable);
    list *sizes = list_new();
    EACH (node, child, type_size(n->type) < 0 && type_is_array(n->type) ? n->children : NULL) {
        long size;
        if (!clang_isExpression(child->kind)) continue;
        if (child->begin < cursor_offset(n->cursor) || !node_is_pure(child) || !node_integer(child, &size) ||
            size <= 0)
            return gen_declare(s->unit, n->type, name, n);
        list_add(sizes, format("%ldL", size));
    }
    if (!sizes->len || sizes->len != type_rank(n->type)) return gen_declare(s->unit, n->type, name, n);
    gen_pointer *p = gen_pointer_native(name, "private", n->type);
    const char *declarator = format("%s[%s]", name, list_join(sizes, " * "));
    p->is_native = false;
    p->strides = list_new();
    for (g_ptr_array_remove_index(sizes, 0); sizes->len; g_ptr_array_remove_index(sizes, 0))
        list_add(p->strides, format("(%s)", list_join(sizes, " * ")));
    gen_bind_pointer(s, variable_key(n->variable), p);
    return gen_declare(s->unit, type_element(n->type), declarator, n);
}

/* `*specifiers` gets the part that declarators in one declaration share. */
static const char *declarator_print(gen_scope *s, const node *n, const char **specifiers)
{
    const variable *v = n->variable;
    const node *value = node_initializer(n);
    if (clang_Cursor_hasAttrs(n->cursor) && strstr(node_text(n->parent), "cleanup"))
        gen_refuse(n, "the cleanup attribute");
    if (type_points(v->type) && !variable_is_array(v)) {
        const gen_pointer *p = gen_pointer_variable(s, v, n);
        *specifiers = format("%s %s", p->space, gen_type(s->unit, type_element(type_target(v->type)), n));
        return value ? format("*%s = %s", p->text, gen_pointer_assign(s, p, value)) : format("*%s", p->text);
    }
    const char *declared = variable_declare(s, n), *space = strchrnul(declared, ' ');
    *specifiers = format("%.*s", (int)(space - declared), declared);
    space += *space == ' ';
    return value ? format("%s = %s", space, gen_print(s, value)) : space;
}

/* Types and static constants move to file scope when they are used. */
static const char *declaration_print(gen_scope *s, const node *n)
{
    GString *text = text_new();
    const char *shared = NULL;
    EACH (node, child, n->children) {
        if (!child->variable || child->variable->is_static) continue;
        const char *specifiers, *declarator = declarator_print(s, child, &specifiers);
        if (same(shared, specifiers)) {
            text_add(text, ", %s", declarator);
            continue;
        }
        if (shared && n->parent->kind == CXCursor_ForStmt)
            gen_refuse(n, "these variables in one for statement; declare some before it");
        text_add(text, "%s%s %s", shared ? "; " : "", specifiers, declarator);
        shared = specifiers;
    }
    return g_string_append_c(text, ';')->str;
}

/* Where a buffer lies, and whether an empty one is null, is the device's business. */
static const char *comparison_print(gen_scope *s, const node *n)
{
    const gen_pointer *a = gen_pointer_flatten(s, gen_pointer_of(s, node_child(n, 0)), n);
    const gen_pointer *b = gen_pointer_flatten(s, gen_pointer_of(s, node_last(n)), n);
    bool with_null = !a->space || !b->space;
    if (with_null ? a->owner || b->owner
                  : !same(a->space, b->space) || (a->owner && b->owner && !same(a->owner, b->owner)))
        return gen_refuse(n, "a comparison of a section's address with another; pass a flag instead");
    if (!with_null && (a->strides->len || a->in_tile) && node_is_binary(n, "-"))
        return gen_refuse(n, "the difference of pointers into an array of several dimensions");
    return format("%s %s %s", a->text, node_operator(n), b->text);
}

static bool node_is_tested(const node *n)
{
    const node *user = n->parent;
    if (user->kind == CXCursor_ConditionalOperator || user->kind == CXCursor_IfStmt ||
        user->kind == CXCursor_WhileStmt)
        return n == node_child(user, 0);
    return node_is_unary(user, "!") || node_is_binary(user, "&& ||") || type_kind(user->type) == CXType_Bool;
}

static const char *pointer_print(gen_scope *s, const node *n)
{
    const gen_pointer *p = gen_pointer_flatten(s, gen_pointer_of(s, n), n);
    if (p->owner && node_is_tested(n))
        return gen_refuse(n, "a test of a section's address; pass a flag instead");
    const node *user = n->parent->kind == CXCursor_UnexposedExpr ? n->parent->parent : n->parent;
    if (user->kind == CXCursor_InitListExpr && p->space) return gen_refuse(n, "pointers in memory");
    return p->text;
}

static const char *cast_print(gen_scope *s, const node *n)
{
    const node *operand = node_last(n);
    if (type_kind(n->type) == CXType_Void && node_strip(operand)->variable) return "(void)0";
    if (type_points(operand->type) && type_kind(n->type) != CXType_Bool && type_kind(n->type) != CXType_Void)
        return gen_refuse(n, "an integer made from a pointer");
    /* GCC spells DBL_MAX and its like as long doubles. */
    const char *folded = type_kind(operand->type) == CXType_LongDouble ? gen_fold(s->unit, n) : NULL;
    if (folded) return folded;
    const char *type = gen_type(s->unit, n->type, n);
    return node_is_implicit_cast(n) ? gen_print(s, operand) : format("(%s)%s", type, gen_operand(s, operand));
}

/* Clang gives a literal no address space of its own accord, so no pointer could take its address. */
const char *gen_literal(gen_scope *s, const node *n)
{
    const node *user = node_user(n);
    bool is_addressed =
        type_is_array(n->type) || node_is_unary(user, "&") || user->kind == CXCursor_MemberRefExpr;
    return format("(%s%s)%s", is_addressed && s->region->kind != CXCursor_VarDecl ? "private " : "",
                  gen_declare(s->unit, n->type, "", n), gen_print(s, node_last(n)));
}

static const char *constant_print(gen_scope *s, const node *n)
{
    const char *folded = gen_fold(s->unit, n);
    if (folded) return folded;
    return gen_refuse(n, n->kind == CXCursor_UnaryExpr ? "the size of a variable-length array"
                                                       : format("'%s'", node_text(n)));
}

static const char *reference_print(gen_scope *s, const node *n)
{
    const variable *v = n->variable;
    if (!v && type_kind(n->type) != CXType_FunctionProto)
        return format("%s /* %s */", constant_print(s, n), node_text(n));
    if (!v) return gen_refuse(n, "a pointer to a function");
    const char *folded =
        v->is_static && !g_hash_table_contains(s->objects, node_key(n)) ? gen_fold(s->unit, n) : NULL;
    return folded ? format("%s /* %s */", folded, node_text(n)) : gen_object_of(s, n).text;
}

const char *gen_float_quotient(const char *dividend, const char *divisor)
{
    return format("(float)((float)%s / (WEFT_QUOTIENT)(float)%s)", dividend, divisor);
}

static const char *float_division_print(gen_scope *s, const node *n)
{
    const node *left = node_child(n, 0);
    const char *divisor = gen_operand(s, node_last(n));
    gen_unit_need(s->unit, "float-division");
    if (same(node_operator(n), "/")) return gen_float_quotient(gen_operand(s, left), divisor);
    if (type_kind(left->type) == CXType_Float)
        return format("%s /= (WEFT_QUOTIENT)(float)%s", gen_operand(s, left), divisor);
    /* An integer is rounded to a float first, and a function does that without evaluating it twice. */
    gen_object integer = gen_object_of(s, left);
    const char *type = gen_type(s->unit, left->type, n),
               *name = format("weft_divide_%s_%s", integer.space, type);
    gen_unit_define(s->unit, name,
                    format("%1$s %2$s(%3$s %1$s *a, float b)\n{\n    return *a = %4$s;\n}\n", type, name,
                           integer.space, gen_float_quotient("*a", "b")));
    return format("%s(&%s, %s)", name, integer.text, divisor);
}

/* OpenCL C 1.2 has ++ and -- only for integers. */
static const char *floating_step_print(gen_scope *s, const node *n)
{
    gen_object number = gen_object_of(s, node_last(n));
    char sign = *node_operator(n);
    if (node_last(n)->begin > n->begin || gen_is_discarded(n)) return format("(%s %c= 1)", number.text, sign);
    const char *type = gen_type(s->unit, n->type, n),
               *name = format("weft_%s_%s_%s", sign == '+' ? "raise" : "lower", number.space, type);
    gen_unit_define(
        s->unit, name,
        format("%1$s %2$s(%3$s %1$s *a)\n{\n    %1$s old = *a;\n    *a %4$c= 1;\n    return old;\n}\n", type,
               name, number.space, sign));
    return format("%s(&%s)", name, number.text);
}

static const char *operator_print(gen_scope *s, const node *n)
{
    if (node_is_unary(n, "*")) return gen_object_of(s, n).text;
    if (node_is_unary(n, "__extension__")) return gen_print(s, node_last(n));
    if (g_str_has_prefix(node_operator(n), "__")) return gen_refuse(n, "complex numbers");
    if (among(node_operator(n), "++ --") && type_is_floating(n->type)) return floating_step_print(s, n);
    if (node_is_binary(n, "== != < <= > >= -") && type_points(node_child(n, 0)->type))
        return comparison_print(s, n);
    /* The right operand has been converted to the type that the operation is made in. */
    if (among(node_operator(n), "/ /=") && type_kind(node_last(n)->type) == CXType_Float)
        return float_division_print(s, n);
    const char *text = children_print(s, n);
    bool is_product = n->kind != CXCursor_UnaryOperator && among(node_operator(n), "* *=");
    if (is_product && type_is_floating(n->type) && !gen_fold(s->unit, n)) list_add(s->unit->products, n);
    return text;
}

static const char *expression_print(gen_scope *s, const node *n)
{
    if (node_is_implicit_cast(n)) return cast_print(s, n);
    switch (n->kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_UnaryExpr:
        return constant_print(s, n);
    case CXCursor_DeclRefExpr:
        return reference_print(s, n);
    case CXCursor_MemberRefExpr:
    case CXCursor_ArraySubscriptExpr:
        return gen_object_of(s, n).text;
    case CXCursor_CallExpr:
        return gen_call(s, n);
    case CXCursor_CStyleCastExpr:
        return cast_print(s, n);
    case CXCursor_CompoundLiteralExpr:
        return gen_literal(s, n);
    case CXCursor_UnaryOperator:
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return operator_print(s, n);
    case CXCursor_ConditionalOperator:
    case CXCursor_ParenExpr:
        return children_print(s, n);
    case CXCursor_StmtExpr:
        return gen_statement_expression(s, n);
    case CXCursor_GenericSelectionExpr:
        return gen_refuse(n, "_Generic");
    default:
        /* Clang would fold it and drop its side effects. */
        WALK (part, n) {
            if (operator_assigns(node_operator(part))) return gen_refuse(n, format("'%s'", node_text(n)));
        }
        return constant_print(s, n);
    }
}

static const char *lanes_hint(int lanes)
{
    return lanes > 1
               ? format("#if " GEN_DEVICE_IS_CPU "\n#pragma clang loop vectorize_width(%d)\n#endif\n", lanes)
               : "";
}

static const char *for_print(gen_scope *s, const node *n)
{
    const simd_loop *simd = simd_read(n);
    if (simd && simd->reduces) list_add(s->unit->simd_loops, simd);
    if (!simd || !simd->sums->len)
        return format("%s%s", s->unit->loop_hint ? s->unit->loop_hint(n) : "", children_print(s, n));
    gen_unit_define_count(s->unit, simd->loop);
    EACH (simd_sum, sum, simd->sums) gen_unit_define_reducer(s->unit, sum->reducer, sum->reference->type);
    const char *start = gen_statement(s, node_child(n, 0)),
               *head = simd_head(simd, lanes_hint, child_print, s), *body = gen_statement(s, node_last(n));
    /* The caller adds the semicolon of a loop that ends with one. */
    return format("do {\n%s%s%s%s} while (0)%s", start, head, body,
                  simd_tail(simd, lanes_hint, child_print, s), node_statement_end(n) > n->end ? "" : ";");
}

static const char *statement_print(gen_scope *s, const node *n)
{
    switch (n->kind) {
    case CXCursor_DeclStmt:
        return declaration_print(s, n);
    case CXCursor_MemberRef:
        return gen_member(clang_getCursorReferenced(n->cursor));
    case CXCursor_LabelRef:
        return format("%s_", node_text(n));
    case CXCursor_LabelStmt:
        return format("%s_: %s", cursor_name(n->cursor), gen_print(s, node_last(n)));
    case CXCursor_UnexposedStmt: /* one with attributes */
        if (!n->children) break;
        return gen_print(s, node_last(n));
    case CXCursor_ForStmt:
        return for_print(s, n);
    case CXCursor_CompoundStmt:
    case CXCursor_IfStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
    case CXCursor_GotoStmt:
    case CXCursor_ReturnStmt:
    case CXCursor_NullStmt:
        return children_print(s, n);
    default:
        break;
    }
    return gen_refuse(
        n, format("this '%s' statement", token_text(token_read(n->tree->source->text + n->begin))));
}

static bool node_is_designation(const node *n)
{
    return n->kind == CXCursor_UnexposedExpr && n->parent->kind == CXCursor_InitListExpr &&
           type_kind(n->type) == CXType_Void;
}

static const char *plain_print(gen_scope *s, const node *n)
{
    if (!clang_isExpression(n->kind)) return statement_print(s, n);
    if (n->kind == CXCursor_InitListExpr || node_is_designation(n)) return children_print(s, n);
    const char *call = gen_memory_call(s, n);
    if (call) return call;
    if (type_points(n->type)) return pointer_print(s, n);
    const char *text = expression_print(s, n);
    bool is_condition = n->parent->kind == CXCursor_ConditionalOperator && n == node_child(n->parent, 0);
    return is_condition && type_is_floating(n->type) ? format("(%s) != 0", text) : text;
}

const char *gen_print(gen_scope *s, const node *n)
{
    const atomic_statement *a = atomic_read(n);
    if (a) return gen_atomic(s, a, plain_print);
    const char *own = s->intercept ? s->intercept(s, n) : NULL;
    if (own) return own;
    if (n->directive && n->directive->kind == DIRECTIVE_ATOMIC) return gen_print(s, node_last(n));
    if (n->directive)
        return gen_refuse(n, "this pragma, but only 'atomic', and 'for' in the task's own body");
    return plain_print(s, n);
}

const char *gen_statement(gen_scope *s, const node *n)
{
    const source *text = n->tree->source;
    const char *line = text->text + source_line_at(text, n->begin)->offset;
    GString *printed = text_new();
    text_add(printed, "%s%s", gen_print(s, n), node_statement_end(n) > n->end ? ";" : "");
    g_string_replace(printed, format("\n%*s", (int)strspn(line, " "), ""), "\n", 0);
    return g_string_append_c(printed, '\n')->str;
}
