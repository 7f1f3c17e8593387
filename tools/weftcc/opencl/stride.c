/* Arithmetic on pointers that carry their strides. */
#include "opencl/internal.h"
#include "text/token.h"

enum { LONGEST_CHAIN = 8 };

gen_pointer *gen_pointer_native(const char *text, const char *space, CXType array)
{
    gen_pointer *p =
        NEW((gen_pointer){.text = text, .space = space, .strides = list_new(), .is_native = true});
    p->scalar = type_element(type_target(array));
    for (CXType row = type_target(array); type_is_array(row); row = type_target(row))
        list_add(p->strides, format("%ldL", type_size(row) / MAX(1, type_size(p->scalar))));
    return p;
}

gen_pointer *gen_pointer_flatten(gen_scope *s, const gen_pointer *p, const node *at)
{
    gen_pointer *flat = NEW(*p);
    if (p->choices)
        node_error(at,
                   "the clauses name several parts of this array, and a device keeps them apart; use it only "
                   "with all its subscripts, or give each part a pointer of its own");
    if (p->is_native && p->strides->len)
        flat->text = format("((%s %s *)%s)", p->space, gen_type(s->unit, p->scalar, at), p->text);
    flat->is_native = false;
    flat->choices = NULL;
    return flat;
}

gen_pointer *gen_pointer_stored(const gen_pointer *p, const char *name)
{
    gen_pointer *stored = NEW(*p);
    stored->text = name;
    stored->is_detached |= !p->pitches;
    if (!p->space) stored->space = "private";
    return stored;
}

static bool offset_stays_in_row(gen_scope *s, const gen_pointer *p, const node *n, unsigned depth);

static bool variable_stays_in_row(gen_scope *s, const gen_pointer *p, const variable *v, unsigned depth)
{
    if (g_ptr_array_find(s->short_parameters, v, NULL)) return !variable_changes_in(v, s->region);
    if (p->row_length == 1 || v->is_parameter || v->is_static || depth == LONGEST_CHAIN) return false;
    bool counts = false;
    EACH (node, n, v->references) {
        const node *change = node_holds(s->region, n->begin) ? node_assignment(n) : NULL;
        if (!change || (change->parent->kind == CXCursor_ForStmt && node_is_binary(change, "="))) continue;
        if (change->parent->kind != CXCursor_ForStmt) return false;
        if (change->kind != CXCursor_UnaryOperator &&
            !offset_stays_in_row(s, p, node_last(change), depth + 1))
            return false;
        counts = true;
    }
    const node *origin = node_holds(s->region, v->offset) ? variable_origin(v) : NULL;
    return counts || (origin && offset_stays_in_row(s, p, origin, depth + 1));
}

/* Small constants and loop counters cannot stand for the host's pitch. */
static bool offset_stays_in_row(gen_scope *s, const gen_pointer *p, const node *n, unsigned depth)
{
    long value;
    n = node_strip(n);
    if (node_integer(n, &value)) return !p->row_length || (value < p->row_length && value > -p->row_length);
    if (n->variable) return variable_stays_in_row(s, p, n->variable, depth);
    if (n->kind == CXCursor_CStyleCastExpr || node_is_unary(n, "-"))
        return offset_stays_in_row(s, p, node_last(n), depth);
    bool scales = node_is_binary(n, "* /") &&
                  (node_integer(node_child(n, 0), &value) || node_integer(node_last(n), &value));
    return (scales || node_is_binary(n, "+ -")) && offset_stays_in_row(s, p, node_child(n, 0), depth) &&
           offset_stays_in_row(s, p, node_last(n), depth);
}

bool gen_offset_is_short(gen_scope *s, const gen_pointer *p, const node *n)
{
    return offset_stays_in_row(s, p, n, 0);
}

void gen_row_check(gen_scope *s, const gen_pointer *p, const node *by)
{
    if (!by || !p->in_tile || !p->is_detached || offset_stays_in_row(s, p, by, 0)) return;
    if (p->row_length == 1)
        node_error(
            by,
            "this pointer is to one element of an array with several sections, which a device keeps apart");
    else
        node_error(by,
                   "the offset '%s' may leave a row of a tile, whose rows a device may move closer together; "
                   "keep a pointer to the array, and write a[i][j]",
                   node_text(by));
}

static gen_pointer *pointer_offset(const gen_pointer *p, const char *sign, const char *by)
{
    gen_pointer *moved = NEW(*p);
    const char *stride = p->is_native ? NULL : list_at(p->strides, 0);
    if (!same(by, "0") && !same(stride, "0"))
        moved->text = format("(%s %s %s%s%s)", p->text, sign, by, stride ? " * " : "", stride ? stride : "");
    return moved;
}

gen_pointer *gen_pointer_move(gen_scope *s, const gen_pointer *p, const char *sign, const node *by)
{
    gen_row_check(s, p, by);
    return pointer_offset(p->choices ? gen_pointer_flatten(s, p, by) : p, sign, gen_operand(s, by));
}

static gen_pointer *pointer_descend(const gen_pointer *p, const char *index)
{
    gen_pointer *inner = p->is_native || !p->strides->len ? NEW(*p) : pointer_offset(p, "+", index);
    if (p->is_native || !p->strides->len) inner->text = format("%s[%s]", p->text, index);
    inner->strides = list_copy(p->strides);
    if (p->strides->len) g_ptr_array_remove_index(inner->strides, 0);
    inner->pitches -= p->pitches > 0;
    return inner;
}

/* Sections that overlap alias on a device, so the first that holds the element will do. */
static gen_pointer *choice_make(const gen_pointer *p)
{
    GString *text = text_new();
    gen_pointer *chosen = NULL;
    bool in_tile = false;
    EACH (gen_choice, c, p->choices) {
        list *tests = list_new();
        chosen = c->pointer;
        EACH (char, index, p->subscripts) {
            if (list_at(c->starts, INDEX(index)))
                list_add(tests,
                         format("(ulong)%s - %s < (ulong)%s", index, (char *)list_at(c->starts, INDEX(index)),
                                (char *)list_at(c->lengths, INDEX(index))));
            chosen = INDEX(index) + 1 < p->subscripts->len ? pointer_descend(chosen, index)
                                                           : pointer_offset(chosen, "+", index);
        }
        in_tile |= chosen->in_tile;
        if (c != list_last(p->choices)) text_add(text, "%s ? ", list_join(tests, " && "));
        text_add(text, c != list_last(p->choices) ? "%s : " : "%s", chosen->text);
    }
    g_assert(chosen);
    chosen->text = format("(%s)", text->str);
    chosen->in_tile = in_tile;
    chosen->owner = NULL;
    return chosen;
}

static bool node_has_effect(const node *n)
{
    WALK (part, n) {
        if (operator_assigns(node_operator(part))) return true;
        if (part->parent->kind == CXCursor_CallExpr && type_points(part->type)) return true;
    }
    return false;
}

gen_pointer *gen_pointer_index(gen_scope *s, const gen_pointer *p, const node *index, const node *at)
{
    gen_row_check(s, p, index);
    bool is_bare = !p->choices && (p->is_native || !p->strides->len);
    const char *text = !index ? "0" : is_bare ? gen_print(s, index) : gen_operand(s, index);
    if (!p->choices) return pointer_descend(p, text);

    if (index && node_has_effect(index))
        gen_refuse(at, "side effects in a subscript of an array that has several sections");
    gen_pointer *further = NEW(*p);
    further->subscripts = list_copy(p->subscripts);
    list_add(further->subscripts, text);
    if (further->subscripts->len < p->choice_depth) return further;
    const node *user = node_user(at);
    gen_pointer *chosen = pointer_descend(choice_make(further), "0");
    if (node_is_unary(user, "&")) {
        /* Its neighbours may be in another buffer. */
        if (type_kind(at->type) != CXType_Record) gen_pointer_flatten(s, p, at);
        chosen->in_tile = true;
        chosen->row_length = 1;
    }
    return chosen;
}
