#include "model/place.h"

enum { LONGEST_ALIAS_CHAIN = 16 };

step step_at(const node *index)
{
    step s = {.index = index, .count = 1};
    if (index && !node_integer(index, &s.first)) s.first = -1;
    return s;
}

place *place_extend(const place *p, step s)
{
    if (!p) return NULL;
    place *longer = NEW((place){p->variable, list_copy(p->steps)});
    list_add(longer->steps, NEW(s));
    return longer;
}

/* Where pointer arithmetic leads: to the elements `by`, counted from `p`. */
static place *place_shift(const place *p, step by)
{
    const step *last = p ? list_last(p->steps) : NULL;
    if (!last || last->member) return (place *)p;
    by.follows_pointer = last->follows_pointer;
    if (by.first == 0) {
        by.index = last->index;
        by.first = last->first;
    } else if (last->first != 0) {
        by.index = NULL;
        by.first = by.first > 0 && last->first > 0 ? (long)((gulong)by.first + (gulong)last->first) : -1;
    }
    place *shorter = NEW((place){p->variable, list_copy(p->steps)});
    g_ptr_array_set_size(shorter->steps, (int)p->steps->len - 1);
    return place_extend(shorter, by);
}

static const step anywhere = {.first = -1, .count = -1};

/* A compound literal in a function lives as long as a local declared there. */
static place *place_of_literal(const node *n)
{
    if (node_root(n)->kind != CXCursor_FunctionDecl) return NULL;
    void *key = GSIZE_TO_POINTER(n->begin);
    variable *v = g_hash_table_lookup(n->tree->variables, key);
    if (!v) {
        v = NEW((variable){.name = g_strdelimit(format("%s", node_text(n)), "\n", ' '),
                           .cursor = n->cursor,
                           .type = n->type,
                           .offset = n->begin,
                           .is_local = true,
                           .references = list_new()});
        g_hash_table_insert(n->tree->variables, key, v);
    }
    return NEW((place){v, list_new()});
}

place *place_of(const node *lvalue, aliasing aliases)
{
    const node *n = node_strip(lvalue);
    node *index, *base = node_indexed(n, &index);
    if (n->variable) return NEW((place){n->variable, list_new()});
    if (n->kind == CXCursor_CompoundLiteralExpr && aliases.region) return place_of_literal(n);
    if (base) return place_shift(place_behind(base, aliases), step_at(index));
    if (n->kind != CXCursor_MemberRefExpr || !n->children) return NULL;
    place *whole = (node_is_arrow(n) ? place_behind : place_of)(node_child(n, 0), aliases);
    return place_extend(whole, (step){.member = cursor_name(n->cursor)});
}

static const node *alias_target(const variable *v, aliasing aliases, bool *moves)
{
    if (!v || v->is_static || v->is_parameter || !aliases.region || !node_holds(aliases.region, v->offset) ||
        aliases.depth == LONGEST_ALIAS_CHAIN)
        return NULL;
    *moves = variable_changes_in(v, aliases.region);
    const node *origin = !*moves || aliases.even_if_moved ? variable_origin(v) : NULL;
    if (!origin || aliases.even_if_moved) return origin;
    /* What it was copied from may have moved on since. */
    WALK (part, origin) {
        const variable *from = part->variable;
        if (from && !variable_is_array(from) && !node_is_unary(node_user(part), "&") &&
            type_kind(from->type) != CXType_Record && !type_is_integer(from->type) &&
            variable_changes_in(from, aliases.region))
            return NULL;
        if (part->kind == CXCursor_ConditionalOperator || part->kind == CXCursor_MemberRefExpr) return NULL;
    }
    return origin;
}

static place *place_behind_operator(const node *n, aliasing aliases)
{
    const node *left = node_child(n, 0), *right = node_last(n);
    if (node_is_unary(n, "&")) return place_of(left, aliases);
    if (node_is_binary(n, "= ,")) return place_behind(right, aliases);
    if (!node_is_binary(n, "+")) return place_shift(place_behind(left, aliases), anywhere);
    bool reversed = type_points(right->type);
    return place_shift(place_behind(reversed ? right : left, aliases), step_at(reversed ? left : right));
}

place *place_behind(const node *pointer, aliasing aliases)
{
    const node *n = node_strip(pointer);
    if (!type_points(n->type)) return NULL;
    if (node_is_array(n)) return place_extend(place_of(n, aliases), step_at(NULL));
    if (n->kind == CXCursor_CStyleCastExpr) return place_behind(node_last(n), aliases);
    if (n->kind == CXCursor_ConditionalOperator) return place_behind(node_child(n, 1), aliases);
    if (*node_operator(n) && !node_is_unary(n, "*")) return place_behind_operator(n, aliases);

    bool moves = false;
    const node *target = alias_target(n->variable, aliases, &moves);
    aliases.depth++;
    place *aliased = target ? place_behind(target, aliases) : NULL;
    const step *last = aliased ? list_last(aliased->steps) : NULL;
    if (aliased) return moves || (last && last->first < 0) ? place_shift(aliased, anywhere) : aliased;
    return place_extend(place_of(n, aliases), (step){.follows_pointer = true, .count = 1});
}

/* An index or length that is a parameter becomes the argument; any other means nothing to the caller. */
static const node *argument_for(const node *n, const list *parameters, const node *call)
{
    guint position;
    if (!n || !g_ptr_array_find((list *)parameters, node_strip(n)->variable, &position)) return NULL;
    return node_child(call, position + 1);
}

place *place_seen_by_caller(const place *p, const list *parameters, const node *call, aliasing aliases)
{
    guint position = 0;
    if (!p->variable->is_static &&
        (!place_pointers(p) || !g_ptr_array_find((list *)parameters, p->variable, &position)))
        return NULL;
    const node *argument = node_child(call, position + 1);
    bool is_pointer = !p->variable->is_static && type_points(p->variable->type);
    place *seen = p->variable->is_static ? NEW((place){p->variable, list_new()})
                  : argument             ? (is_pointer ? place_behind : place_of)(argument, aliases)
                                         : NULL;
    EACH (step, inner, p->steps) {
        step s = *inner;
        s.index = argument_for(s.index, parameters, call);
        s.length = argument_for(s.length, parameters, call);
        if (s.index) s.first = step_at(s.index).first;
        if (s.length) s.count = step_at(s.length).first;
        if (!is_pointer || INDEX(inner) > 0) {
            seen = place_extend(seen, s);
            continue;
        }
        /* After a cast, the two count in different units. */
        if (argument && !type_equal(node_strip(argument)->type, p->variable->type)) {
            s.first = s.first ? -1 : 0, s.count = -1;
            s.index = s.length = NULL;
        }
        seen = place_shift(seen, s);
    }
    return seen;
}

place *place_resolve(const place *p, aliasing aliases)
{
    const step *first = list_at(p->steps, 0);
    const node *reference = list_at(p->variable->references, 0);
    if (!first || !first->follows_pointer || !reference) return (place *)p;
    place *resolved = place_shift(place_behind(reference, aliases), *first);
    EACH (step, s, p->steps) {
        if (s != first) resolved = place_extend(resolved, *s);
    }
    return resolved ? resolved : (place *)p;
}

unsigned place_pointers(const place *p)
{
    unsigned count = 0;
    EACH (step, s, p->steps) count += s->follows_pointer;
    return count;
}

bool place_leads_to(const place *a, const place *b)
{
    if (a->variable != b->variable || place_pointers(a) > place_pointers(b)) return false;
    EACH (step, s, a->steps) {
        const step *t = list_at(b->steps, INDEX(s));
        if (t && s->member && t->member && !same(s->member, t->member)) return false;
    }
    return true;
}

bool places_nest(const place *a, const place *b)
{
    return place_pointers(a) == place_pointers(b) && place_leads_to(a, b);
}

bool places_are_apart(const place *a, const place *b)
{
    EACH (step, s, a->steps) {
        const step *t = list_at(b->steps, INDEX(s));
        if (!t || s->member || t->member || s->first < 0 || t->first < 0) continue;
        if ((s->count >= 0 && t->first - s->first >= s->count) ||
            (t->count >= 0 && s->first - t->first >= t->count))
            return true;
    }
    return false;
}
