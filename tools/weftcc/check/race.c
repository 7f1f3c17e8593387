#include "check/check.h"
#include "model/nest.h"
#include "model/use.h"

enum { LONGEST_CHAIN = 8 };

/* Whether `n` may differ between the iterations of `l`. */
static bool node_varies(const node *n, const loop *l, unsigned depth)
{
    WALK (part, n) {
        const variable *v = part->variable;
        if (v == l->counter) return true;
        if (!v || v->is_parameter || !node_holds(l->body, v->offset)) continue;
        const node *origin = variable_origin(v);
        bool is_counter = v->declaration && v->declaration->parent->parent->kind == CXCursor_ForStmt;
        if (depth == LONGEST_CHAIN || (!is_counter && variable_changes_in(v, l->body))) return true;
        if (origin && node_varies(origin, l, depth + 1)) return true;
    }
    return false;
}

/* The c of an index i + c, where i is the loop's counter. */
static bool index_shift(const node *index, const loop *l, long *shift)
{
    *shift = 0;
    index = index ? node_strip(index) : NULL;
    if (node_is_binary(index, "+ -") && node_integer(node_last(index), shift)) {
        if (node_is_binary(index, "-")) *shift = -*shift;
        index = node_strip(node_child(index, 0));
    }
    return index && !l->step && index->variable == l->counter;
}

/* Whether one iteration's `other` is visibly another's `written`. */
static bool iterations_meet(const place *written, const place *other, const list *loops)
{
    bool differs = false;
    EACH (step, a, written->steps) {
        const step *b = list_at(other->steps, INDEX(a));
        if (!b || a->member || (a->first >= 0 && a->first == b->first)) continue;
        bool is_comparable = false;
        EACH (loop, l, loops) {
            long from, to;
            if (!index_shift(a->index, l, &from) || !index_shift(b->index, l, &to)) continue;
            is_comparable = true;
            differs |= from != to;
        }
        if (!is_comparable && !(a->index && b->index && same(node_key(a->index), node_key(b->index))))
            return false;
    }
    return differs;
}

static bool place_is_reduced(const task *t, const place *at)
{
    EACH (section, s, t->sections) {
        if (s->mode == MODE_REDUCE && places_nest(s->place, at) && !places_are_apart(s->place, at))
            return true;
    }
    return false;
}

static bool place_is_private(const task *t, const place *at)
{
    const parameter *p = task_parameter(t, at->variable);
    return !place_pointers(at) && !at->variable->is_static && (!p || p->passing != PASS_SHARED);
}

static bool node_is_guarded(const node *n, const loop *l)
{
    for (; n != l->statement; n = n->parent)
        if (n->kind == CXCursor_IfStmt && !n->directive && node_varies(node_child(n, 0), l, 0)) return true;
    return false;
}

static void write_check(const task *t, const use *u, const list *loops, const list *uses)
{
    const variable *v = u->place->variable;
    const loop *innermost = list_last(loops);
    bool is_private = place_is_private(t, u->place), is_counter = false;
    if (!is_private && !node_holds(innermost->body, u->node->begin)) {
        node_error(u->node,
                   "every work-item runs the code before a parallel loop, so it cannot write to '%s'",
                   use_text(u));
        return;
    }
    EACH (loop, l, loops) {
        if (!node_holds(l->body, u->node->begin)) continue;
        if (is_private && v == l->counter)
            node_error(u->node, "a parallel loop cannot change its counter '%s'", use_text(u));
        EACH (loop, any, loops) is_counter |= any->counter == v;
        if (is_private && !is_counter && !node_holds(l->body, v->offset) &&
            !variable_only_counts_in(v, l->body))
            node_error(u->node,
                       "the iterations of a parallel loop share '%s'; declare it inside the loop, or "
                       "accumulate into a 'reduce' variable",
                       v->name);
        if (is_private || u->may_collide || place_is_reduced(t, u->place) || node_varies(u->node, l, 0))
            continue;
        /* One iteration alone may pass a test, but hardly in order to accumulate. */
        if (!node_is_guarded(u->node, l) ||
            (node_assignment(u->node) && !node_is_binary(node_assignment(u->node), "=")))
            node_error(u->node,
                       "all iterations of the parallel loop over '%s' write to the same '%s'; that "
                       "takes a 'reduce' clause or '#pragma weft atomic'",
                       l->counter->name, use_text(u));
    }
    if (is_private || place_is_reduced(t, u->place)) return;
    EACH (use, other, uses) {
        if (u->may_collide && other->may_collide) continue;
        if (places_nest(u->place, other->place) && iterations_meet(u->place, other->place, loops))
            (node_is_guarded(u->node, innermost) ? node_warning : node_error)(
                other->node, "another iteration of this parallel loop writes to '%s'", use_text(other));
    }
}

void check_nest(program *p, const task *t, const version *v, const list *loops)
{
    if (!loops->len) return;
    EACH (loop, l, loops) {
        const node *jump = jump_crossing(l->body, true);
        if (jump) node_error(jump, "'%s' leaves a parallel loop", jump_name(jump));
    }
    list *uses = uses_collect(p, v->body, (aliasing){v->definition, true, 0});
    EACH (use, u, uses) {
        if (u->writes) write_check(t, u, loops, uses);
    }
}
