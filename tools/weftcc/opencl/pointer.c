/* Follows pointers and lvalues, to learn the address space and the strides that C's types do not tell. */
#include "opencl/internal.h"

static gen_pointer *pointer_null(CXType type)
{
    gen_pointer *p = gen_pointer_native("0", NULL, type);
    p->is_native = false;
    return p;
}

static gen_pointer *pointer_refuse(const node *at, const char *what)
{
    gen_refuse(at, what);
    return pointer_null(at->type);
}

static bool strides_equal(const gen_pointer *a, const gen_pointer *b)
{
    return same(list_join(a->strides, ","), list_join(b->strides, ","));
}

static void pointers_match(const gen_pointer *a, const gen_pointer *b, const node *at)
{
    if (!a->space || !b->space) return;
    if (!same(a->space, b->space))
        node_error(at, "on a device, one pointer cannot lead both to %s and to %s memory", a->space,
                   b->space);
    else if (!strides_equal(a, b) || a->in_tile != b->in_tile)
        node_error(at, "on a device, one pointer cannot lead to two arrays whose pitches may differ");
}

const char *gen_pointer_assign(gen_scope *s, const gen_pointer *target, const node *value)
{
    const gen_pointer *p = gen_pointer_flatten(s, gen_pointer_of(s, value), value);
    pointers_match(target, p, value);
    return p->text;
}

gen_pointer *gen_pointer_variable(gen_scope *s, const variable *v, const node *at)
{
    gen_pointer *p = g_hash_table_lookup(s->pointers, variable_key(v));
    if (p) return p;
    const char *name = gen_scope_declare(s, v);
    const node *origin = variable_origin(v);
    gen_bind_pointer(s, variable_key(v), gen_pointer_stored(pointer_null(v->type), name));
    p = gen_pointer_stored(
        origin ? gen_pointer_flatten(s, gen_pointer_of(s, origin), at) : pointer_null(v->type), name);
    if (variable_changes_in(v, s->region)) p->owner = NULL;
    gen_bind_pointer(s, variable_key(v), p);
    return p;
}

/* The sizes in a cast's type, which must still mean the same wherever the pointer is used. */
static bool strides_from_cast(gen_scope *s, gen_pointer *p, const node *cast)
{
    list *sizes = list_new();
    EACH (node, child, cast->children) {
        if (!child->sibling || !clang_isExpression(child->kind)) continue;
        WALK (part, child) {
            if (part->variable && variable_changes_in(part->variable, s->region)) return false;
            if (part->kind == CXCursor_CallExpr) return false;
        }
        list_add(sizes, format("(long)%s", gen_operand(s, child)));
    }
    for (p->strides = list_new(); sizes->len; g_ptr_array_remove_index(sizes, 0))
        list_add(p->strides, format("(%s)", list_join(sizes, " * ")));
    return p->strides->len == type_rank(type_target(cast->type));
}

static bool rows_agree(CXType from, CXType to)
{
    from = type_target(from), to = type_target(to);
    if (!type_is_array(from) || !type_is_array(to)) return type_is_array(from) == type_is_array(to);
    return (type_size(from) < 0 || type_size(to) < 0 || type_size(from) == type_size(to)) &&
           rows_agree(from, to);
}

static gen_pointer *pointer_convert(gen_scope *s, const node *cast)
{
    const node *operand = node_last(cast);
    if (node_is_null(cast)) return pointer_null(cast->type);
    if (!type_points(operand->type)) return pointer_refuse(cast, "a pointer made from an integer");
    gen_pointer *p = gen_pointer_of(s, operand);
    if (!p->space) return p;
    if (!type_equal(p->scalar, type_element(type_target(cast->type))))
        return pointer_refuse(
            cast, format("a cast from '%s' to '%s'", type_name(operand->type), type_name(cast->type)));
    bool is_fixed = type_size(type_target(cast->type)) > 0;
    if (rows_agree(operand->type, cast->type) && (node_is_implicit_cast(cast) || is_fixed)) return p;

    p = gen_pointer_flatten(s, p, cast);
    if (p->in_tile)
        return pointer_refuse(cast, "a cast that reshapes a tile, whose pitch the device chooses");
    if (is_fixed)
        p->strides = gen_pointer_native("", "", cast->type)->strides;
    else if (node_is_implicit_cast(cast) || !strides_from_cast(s, p, cast))
        return pointer_refuse(cast, "a cast to an array whose sizes change, or are hidden in a typedef");
    return p;
}

static gen_pointer *pointer_address(gen_scope *s, const node *n)
{
    node *operand = node_strip(node_child(n, 0)), *index, *base = node_indexed(operand, &index);
    if (node_is_array(operand)) {
        if (base && index) return gen_pointer_move(s, gen_pointer_of(s, base), "+", index);
        return pointer_refuse(n, "the address of a whole array");
    }
    if (type_points(operand->type)) return pointer_refuse(n, "a pointer to a pointer");
    gen_object object = gen_object_of(s, operand);
    gen_pointer *p = object.through ? NEW(*object.through) : NEW((gen_pointer){0});
    p->text = format("(&%s)", object.text);
    p->space = object.space;
    p->scalar = operand->type;
    p->strides = list_new();
    p->is_native = false;
    p->is_detached = true;
    return p;
}

static gen_pointer *pointer_update(gen_scope *s, const node *n)
{
    const node *target = node_strip(node_child(n, 0)), *value = node_last(n);
    const char *spelling = node_operator(n);
    gen_pointer *p = NEW(*gen_pointer_of(s, target));
    if (!target->variable || target->variable->is_static || p->choices || p->is_native)
        return pointer_refuse(n, "a change to this pointer; change a local copy");
    if (same(spelling, "=")) {
        p->text = format("(%s = %s)", p->text, gen_pointer_assign(s, p, value));
    } else if (n->kind == CXCursor_UnaryOperator) {
        if (p->row_length == 1) gen_row_check(s, p, n);
        if (p->strides->len)
            return pointer_refuse(n, format("'%s' on a pointer to an array; use += or -=", spelling));
        p->text = target->begin > n->begin ? format("(%s%s)", spelling, p->text)
                                           : format("(%s%s)", p->text, spelling);
    } else {
        gen_row_check(s, p, value);
        const char *stride = list_at(p->strides, 0);
        p->text = format("(%s %s %s%s%s)", p->text, spelling, gen_operand(s, value), stride ? " * " : "",
                         stride ? stride : "");
    }
    return p;
}

static gen_pointer *pointer_choose(gen_scope *s, const node *n)
{
    gen_pointer *a = gen_pointer_flatten(s, gen_pointer_of(s, node_child(n, 1)), n);
    gen_pointer *b = gen_pointer_flatten(s, gen_pointer_of(s, node_child(n, 2)), n);
    pointers_match(a, b, n);
    gen_pointer *either = a->space ? a : b;
    either->text = format("(%s ? %s : %s)", gen_print(s, node_child(n, 0)), a->text, b->text);
    either->is_detached = a->is_detached || b->is_detached;
    either->owner = NULL;
    return either;
}

static gen_pointer *pointer_in_memory(gen_scope *s, const node *n)
{
    node *index, *base = node_indexed(n, &index);
    if (!node_is_array(n)) {
        node_error(n, "an OpenCL version can use the pointer '%s' only as a clause spells it", node_text(n));
        return pointer_null(n->type);
    }
    if (base) return gen_pointer_index(s, gen_pointer_of(s, base), index, n);
    gen_object member = gen_object_of(s, n);
    return gen_pointer_native(member.text, member.space, n->type);
}

gen_pointer *gen_pointer_of(gen_scope *s, const node *n)
{
    if (n->kind == CXCursor_ParenExpr) return gen_pointer_of(s, node_child(n, 0));
    if (node_is_implicit_cast(n)) return pointer_convert(s, n);
    gen_pointer *bound = g_hash_table_lookup(s->pointers, node_key(n));
    if (bound) return bound;
    if (n->kind == CXCursor_CStyleCastExpr) return pointer_convert(s, n);
    if (n->variable) {
        if (!n->variable->is_static && !n->variable->is_parameter &&
            node_holds(s->region, n->variable->offset))
            return gen_pointer_variable(s, n->variable, n);
        gen_bind_constant(s, n);
        return g_hash_table_lookup(s->pointers, node_key(n));
    }
    if (n->kind == CXCursor_MemberRefExpr || n->kind == CXCursor_ArraySubscriptExpr || node_is_unary(n, "*"))
        return pointer_in_memory(s, n);
    if (node_is_unary(n, "&")) return pointer_address(s, n);
    if (node_is_binary(n, "+ -")) {
        bool reversed = type_points(node_last(n)->type);
        return gen_pointer_move(s, gen_pointer_of(s, node_child(n, reversed)), node_operator(n),
                                node_child(n, !reversed));
    }
    if (among(node_operator(n), "= += -= ++ --")) return pointer_update(s, n);
    if (n->kind == CXCursor_ConditionalOperator) return pointer_choose(s, n);
    if (node_is_binary(n, ",")) {
        gen_pointer *p = gen_pointer_flatten(s, gen_pointer_of(s, node_last(n)), n);
        p->text = format("(%s, %s)", gen_print(s, node_child(n, 0)), p->text);
        return p;
    }
    if (n->kind == CXCursor_CompoundLiteralExpr)
        return type_is_array(n->type)
                   ? gen_pointer_native(format("(%s)", gen_literal(s, n)), "private", n->type)
                   : pointer_refuse(n, "a pointer without a name; declare it");
    if (n->kind == CXCursor_CallExpr && !gen_memory_call(s, n)) gen_call(s, n);
    return pointer_refuse(n, n->kind == CXCursor_StringLiteral ? "strings"
                                                               : format("the pointer '%s'", node_text(n)));
}

gen_object gen_object_of(gen_scope *s, const node *n)
{
    n = node_strip(n);
    node *index, *base = node_indexed(n, &index);
    if (n->variable && !g_hash_table_contains(s->objects, node_key(n))) gen_bind_constant(s, n);
    bool is_place = base || n->variable || n->kind == CXCursor_MemberRefExpr;
    const gen_object *bound = is_place ? g_hash_table_lookup(s->objects, node_key(n)) : NULL;
    if (bound) return *bound;
    if (base) {
        const gen_pointer *element = gen_pointer_index(s, gen_pointer_of(s, base), index, n);
        return (gen_object){element->text, element->space, element};
    }
    if (n->kind != CXCursor_MemberRefExpr) return (gen_object){gen_operand(s, n), "private", NULL};

    CXCursor field = clang_getCursorReferenced(n->cursor);
    /* Some versions of libclang show the anonymous members on the way, which gen_member adds itself. */
    while (node_child(n, 0)->kind == CXCursor_MemberRefExpr && !*cursor_name(node_child(n, 0)->cursor))
        n = node_child(n, 0);
    gen_object whole;
    if (node_is_arrow(n)) {
        const gen_pointer *element = gen_pointer_index(s, gen_pointer_of(s, node_child(n, 0)), NULL, n);
        whole = (gen_object){element->text, element->space, element};
    } else {
        whole = gen_object_of(s, node_child(n, 0));
    }
    whole.text = format("%s.%s", whole.text, gen_member(field));
    return whole;
}
