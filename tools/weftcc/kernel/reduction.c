/* Each work-item accumulates alone, each group combines its items in local memory, and one item of the group
 * adds the result to the buffer atomically. A long array is updated in the buffer, atomically. */
#include "kernel/builder.h"
#include "model/reducer.h"

enum { LONGEST_PRIVATE_REDUCTION = 64 };

static const char *atomic_define(builder *b, const section *s, const reducer *r)
{
    const char *type = gen_type(b->unit, s->scalar, s->base),
               *name = format("weft_atomic_%s_%s", r->name, type);
    bool is_wide = type_size(s->scalar) == sizeof(long);
    const char *word = is_wide ? "ulong" : "uint";
    if (is_wide)
        gen_unit_define(b->unit, "wide atomics",
                        "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n");
    /* The first exchange only reads, since a plain load would race with the other groups. */
    gen_unit_define(b->unit, name,
                    format("void %1$s(global %2$s *into, %2$s b)\n{\n"
                           "    for (%3$s seen = 0, old = 1; seen != old;) {\n"
                           "        %2$s a = as_%2$s(old = seen);\n"
                           "        seen = %4$s((volatile global %3$s *)into, old, as_%3$s((%2$s)(%5$s)));\n"
                           "    }\n}\n",
                           name, type, word, is_wide ? "atom_cmpxchg" : "atomic_cmpxchg", r->combination));
    return name;
}

static const char *group_define(builder *b, const section *s, const reducer *r)
{
    const char *type = gen_type(b->unit, s->scalar, s->base),
               *name = format("weft_group_%s_%s", r->name, type);
    const char *atomic = atomic_define(b, s, r);
    gen_unit_define(b->unit, name,
                    format("void %1$s(global %2$s *into, %2$s a, local %2$s *shared)\n{\n"
                           "    size_t item = get_local_id(0);\n"
                           "#if !WEFT_ONE_ITEM_A_GROUP\n"
                           "    for (size_t width = %3$d / 2; width; width /= 2) {\n"
                           "        shared[item] = a;\n"
                           "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                           "        %2$s b = shared[item ^ width];\n"
                           "        a = %4$s;\n"
                           "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                           "    }\n"
                           "#endif\n"
                           "    if (item == 0) %5$s(into, a);\n}\n",
                           name, type, REDUCTION_GROUP, r->combination, atomic));
    return name;
}

/* In scalars, or -1. */
static long section_constant_size(const section *s)
{
    const dimension *last = s->end ? section_dimension(s, s->end - 1) : NULL;
    if (!last) return 1;
    if (!last->length->is_constant || !last->stride->is_constant || last->length->value > INT_MAX) return -1;
    return last->length->value * last->stride->value;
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
    long size = section_constant_size(s);
    if (size < 1 || size > LONGEST_PRIVATE_REDUCTION) {
        list_add(b->scattered, s);
        return NULL;
    }
    const char *type = gen_type(b->unit, s->scalar, s->base), *own = format("weft_own%u", s->slot->arg);
    const char *each = format("for (int weft_i = 0; weft_i < %ld; weft_i++)", size);
    text_add(b->entry, "local %s %s_shared[%d];\n%s %s[%ld];\n%s %s[weft_i] = %s;\n", type, own,
             REDUCTION_GROUP, type, own, size, each, own, reducer_identity(r, s->scalar, type, "INFINITY"));
    text_add(b->exit, "%s %s(%s + weft_i, %s[weft_i], %s_shared);\n", each, group_define(b, s, r), buffer,
             own, own);
    return own;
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
    return format("%s(&%s, %s(%s)(%s))", atomic_define(b, s, reducer_find(s->operand->reduction)),
                  gen_object_of(b->scope, node_child(n, 0)).text, *node_operator(n) == '-' ? "-" : "",
                  gen_type(b->unit, s->scalar, n),
                  n->kind == CXCursor_UnaryOperator ? "1" : gen_print(b->scope, node_last(n)));
}
