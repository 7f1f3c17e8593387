/* Small floating-point reductions follow order.h: each group leaves its block's result among the partial
 * results, and a finishing kernel combines those. For the others, each work-item accumulates alone, each
 * group combines its items, and one item of the group adds the result to the buffer atomically. A long array
 * is updated in the buffer, atomically. */
#include "kernel/builder.h"

enum { LONGEST_PRIVATE_REDUCTION = 64 };

const team work_group = {"WEFT_ITEM", "WEFT_ITEMS", "WEFT_BARRIER;\n"};

static const char *combination(builder *b, const section *s, const reducer *r, const char *left,
                               const char *right)
{
    gen_unit_define_reducer(b->unit, r, s->scalar);
    return reducer_combine(r, s->scalar, left, right);
}

static const char *atomic_define(builder *b, const section *s, const reducer *r)
{
    const char *type = gen_type(b->unit, s->scalar, s->base),
               *name = format("weft_atomic_%s_%s", r->name, type);
    bool is_wide = type_size(s->scalar) == sizeof(long);
    const char *word = is_wide ? "ulong" : "uint";
    if (is_wide) gen_unit_need(b->unit, "wide-atomics");
    /* The first exchange only reads, since a plain load would race with the other groups. */
    gen_unit_define(b->unit, name,
                    format("void %1$s(global %2$s *into, %2$s b)\n{\n"
                           "    for (%3$s seen = 0, old = 1; seen != old;) {\n"
                           "        %2$s a = as_%2$s(old = seen);\n"
                           "        seen = %4$s((volatile global %3$s *)into, old, as_%3$s((%2$s)(%5$s)));\n"
                           "    }\n}\n",
                           name, type, word, is_wide ? "atom_cmpxchg" : "atomic_cmpxchg",
                           combination(b, s, r, "a", "b")));
    return name;
}

static const char *group_define(builder *b, const section *s, const reducer *r)
{
    const char *type = gen_type(b->unit, s->scalar, s->base),
               *name = format("weft_group_%s_%s", r->name, type);
    const char *atomic = atomic_define(b, s, r);
    gen_unit_define(b->unit, name,
                    format("void %1$s(global %2$s *into, %2$s a, WEFT_SHARED %2$s *shared)\n{\n"
                           "    size_t item = WEFT_ITEM;\n"
                           "    for (size_t left = WEFT_ITEMS, kept; left > 1; left = kept) {\n"
                           "        kept = (left + 1) / 2;\n"
                           "        shared[item] = a;\n"
                           "        WEFT_BARRIER;\n"
                           "        if (item + kept < left) a = %3$s;\n"
                           "        WEFT_BARRIER;\n"
                           "    }\n"
                           "    if (item == 0) %4$s(into, a);\n}\n",
                           name, type, combination(b, s, r, "a", "shared[item + kept]"), atomic));
    return name;
}

const char *reduction_begin(builder *b, const section *s, const char *buffer)
{
    const reducer *r = reducer_find(s->operand->reduction);
    if (!b->loops->len) return NULL;
    if (!r || type_size(s->scalar) < (long)sizeof(int) ||
        !(type_is_integer(s->scalar) || type_is_floating(s->scalar))) {
        node_error(
            s->base,
            "a parallel loop on a device reduces only numbers of 4 or 8 bytes, with a built-in operator");
        return NULL;
    }
    const ordered *in_order = order_of(&b->order, s);
    long size = in_order ? in_order->capacity : section_constant_size(s);
    const char *type = gen_type(b->unit, s->scalar, s->base), *own = format("weft_own%u", s->slot->arg);
    bool is_private = size >= 1 && size <= LONGEST_PRIVATE_REDUCTION;
    if (is_private) text_add(b->entry, "%s %s[%ld];\n", type, own, size);
    if (in_order && in_order->varies) {
        const dimension *last = section_dimension(s, s->end - 1);
        const char *count = quantity_print(b, last->length), *stride = quantity_print(b, last->stride);
        g_string_append(b->entry, order_length_declare(in_order, count, stride));
    }
    if (!is_private || (in_order && in_order->varies)) {
        list_add(b->scattered, s);
        return NULL;
    }
    if (in_order) return own;
    const char *each = format("for (int weft_i = 0; weft_i < %ld; weft_i++)", size);
    b->unit->local_bytes += REDUCTION_GROUP * type_size(s->scalar);
    text_add(b->start, "WEFT_SHARED %s %s_shared[%d];\n%s %s[weft_i] = %s;\n", type, own, REDUCTION_GROUP,
             each, own, reducer_identity(r, s->scalar, type));
    text_add(b->exit, "%s %s(%s + weft_i, %s[weft_i], %s_shared);\n", each, group_define(b, s, r), buffer,
             own, own);
    return own;
}

/* A group's partial results are whole words, so that each is aligned. */
static long partial_words(const ordered *r)
{
    return (r->capacity * type_size(r->section->scalar) - 1) / (long)sizeof(long) + 1;
}

const char *reduction_order(builder *b)
{
    const order *o = &b->order;
    long words = 0, first = 0;
    EACH (ordered, r, o->reductions) words += partial_words(r);
    gen_unit_need(b->unit, format("partials=%ld", words * (long)sizeof(long)));
    list_add(b->parameters, "global ulong *weft_partials, ulong weft_groups");

    GString *stores = text_new(), *finish = g_string_append(text_new(), "long weft_i;\n");
    EACH (ordered, r, o->reductions) {
        const char *partial =
            format("((global %s *)(weft_partials + weft_group * %ld + %ld))[weft_i]", r->type, words, first);
        first += partial_words(r);
        b->unit->local_bytes += ORDER_LANES * r->capacity * type_size(r->section->scalar);
        g_string_append(stores, order_each(r, format("%s = weft_lanes%u[weft_i][0];", partial, r->arg)));
        const char *sum = format("{\n    %1$s weft_total = %2$s[weft_i];\n"
                                 "    for (ulong weft_group = 0; weft_group < weft_groups; weft_group++)\n"
                                 "        weft_total = %3$s;\n    %2$s[weft_i] = weft_total;\n}",
                                 r->type, section_buffer(r->section),
                                 combination(b, r->section, r->reducer, "weft_total", partial));
        g_string_append(finish, order_each(r, sum));
    }
    /* The results are stored at the start too, since the user's code may return before its loop. */
    const char *store = format("if (WEFT_ITEM == 0) {\n%s}\n", text_indent(stores->str)),
               *lanes = format("%d", ORDER_LANES);
    text_add(b->start,
             "const ulong weft_group =\n    (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * "
             "get_num_groups(0) + get_group_id(0);\n%s%s%s",
             order_lanes_declare(o, "WEFT_SHARED "), order_lanes_clear(o, &work_group, lanes), store);
    text_add(b->exit, "%s%s", order_lanes_combine(o, &work_group, lanes), store);
    return finish->str;
}

static const section *scattered_find(const builder *b, const variable *v)
{
    EACH (section, s, b->scattered) {
        if (s->place->variable == v) return s;
    }
    return NULL;
}

static bool statement_discards(const node *n)
{
    return clang_isStatement(n->parent->kind) &&
           (n->parent->kind == CXCursor_CompoundStmt || n != node_child(n->parent, 0));
}

/* The reference that `n` updates through, if it is of the form h[k] += v. */
static const node *update_root(const builder *b, const node *n)
{
    const char *spelling = node_operator(n);
    if (!among(spelling, "+= -= *= &= |= ^= ++ --") || !statement_discards(n)) return NULL;
    const node *root = node_strip(node_child(n, 0));
    for (node *index, *base; (base = node_indexed(root, &index));) root = node_strip(base);
    const section *s = scattered_find(b, root->variable);
    if (!s || (*spelling == '-' ? '+' : *spelling) != *s->operand->reduction) return NULL;
    return n->kind == CXCursor_UnaryOperator || !type_is_integer(s->scalar) ||
                   type_is_integer(node_strip(node_last(n))->type)
               ? root
               : NULL;
}

void reduction_check(builder *b)
{
    EACH (section, s, b->scattered) {
        EACH (node, n, s->place->variable->references) {
            const node *update = n;
            while (update->parent && clang_isExpression(update->parent->kind)) update = update->parent;
            if (node_holds(b->version->body, n->begin) && update_root(b, update) != n)
                node_error(
                    n,
                    "on a device, a reduced array of more than %d elements, or of a varying number, takes "
                    "only statements like h[k] += v",
                    LONGEST_PRIVATE_REDUCTION);
        }
    }
}

const char *reduction_update(builder *b, const node *n)
{
    const node *root = b->scattered->len ? update_root(b, n) : NULL;
    if (!root) return NULL;
    const section *s = scattered_find(b, root->variable);
    const char *target = gen_object_of(b->scope, node_child(n, 0)).text,
               *value = n->kind == CXCursor_UnaryOperator ? "1" : gen_print(b->scope, node_last(n));
    char operation = *node_operator(n);
    const char *atomic =
        format("%s(&%s, %s(%s)(%s))", atomic_define(b, s, reducer_find(s->operand->reduction)), target,
               operation == '-' ? "-" : "", gen_type(b->unit, s->scalar, n), value);
    const ordered *in_order = order_of(&b->order, s);
    if (!in_order) return atomic;
    return format("%s ? (void)(weft_own%u[&%s - %s] %c= %s) : %s", in_order->length, in_order->arg, target,
                  section_buffer(s), operation, value, atomic);
}
