#include "check/pending.h"

/* Beyond this, the oldest are forgotten, which keeps the check linear. */
enum { MOST_PENDING = 64 };

enum overlap { OVERLAP_UNKNOWN, OVERLAP_LIKELY, OVERLAP_CERTAIN };

static pending *pending_find(const list *state, const pending *like)
{
    EACH (pending, p, state) {
        if (p->submission == like->submission && same(use_text(p->use), use_text(like->use))) return p;
    }
    return NULL;
}

const list *pendings_add(const list *state, pending added)
{
    list *next = list_copy(state);
    if (!pending_find(state, &added)) list_add(next, NEW(added));
    if (next->len > MOST_PENDING) g_ptr_array_remove_index(next, 0);
    return next;
}

const list *pendings_merge(const list *a, const list *b, const node *fork)
{
    if (!a || !b || a == b) return a ? a : b;
    const list *merged = list_new(), *sides[] = {a, b};
    for (int i = 0; i < 2; i++) {
        EACH (pending, p, sides[i]) {
            pending copy = *p;
            const pending *twin = pending_find(sides[!i], p);
            copy.is_doubtful |= !twin && !node_holds(fork, p->submission->begin);
            copy.has_moved |= twin && twin->has_moved;
            if (!pending_find(merged, p)) list_add((list *)merged, NEW(copy));
        }
    }
    if (merged->len > MOST_PENDING) g_ptr_array_remove_range((list *)merged, 0, merged->len - MOST_PENDING);
    return merged;
}

const list *pendings_doubt(const list *state)
{
    list *next = list_new();
    EACH (pending, p, state) {
        pending *copy = NEW(*p);
        copy->is_doubtful = true;
        list_add(next, copy);
    }
    return next;
}

static bool places_may_meet(const place *a, const place *b)
{
    return places_nest(a, b) && !places_are_apart(a, b);
}

/* The submissions that are over once `at` is handed back: those that use it, and those they waited for. */
static list *submissions_finished(const list *state, const place *at, bool writes)
{
    list *finished = list_new();
    for (size_t i = state->len; i--;) {
        const pending *p = list_at(state, i);
        bool is_over = places_may_meet(p->use->place, at) && (writes || p->use->writes);
        EACH (pending, later, state) {
            is_over |= g_ptr_array_find(finished, later->submission, NULL) &&
                       (p->use->writes || later->use->writes) &&
                       places_may_meet(p->use->place, later->use->place);
        }
        if (is_over) list_add(finished, p->submission);
    }
    return finished;
}

const list *pendings_wait_on(const list *state, const list *sections)
{
    EACH (section, s, sections) {
        list *finished = submissions_finished(state, s->place, s->mode != MODE_IN), *next = list_new();
        EACH (pending, p, state) {
            pending copy = *p;
            bool is_named = places_may_meet(p->use->place, s->place);
            if (g_ptr_array_find(finished, p->submission, NULL)) {
                /* A device keeps its copies, which only a wait for writing discards. */
                if (!p->on_device || (is_named && s->mode != MODE_IN)) continue;
                use kept = *p->use;
                kept.writes &= !is_named;
                copy.use = NEW(kept);
                copy.is_doubtful = true;
            }
            /* The wait may know the same memory by another name. */
            copy.is_doubtful |= p->use->place->variable != s->place->variable &&
                                (place_pointers(s->place) || place_pointers(p->use->place)) && !finished->len;
            list_add(next, NEW(copy));
        }
        state = next;
    }
    return state;
}

static const node *loop_around(const node *n, const node *other, bool holds_other)
{
    while (n && !(node_is_loop(n) && node_holds(n, other->begin) == holds_other)) n = n->parent;
    return n;
}

/* The constant that an index is, or that it is at first as the counter of a loop that starts later. */
static long step_first(const step *s, const node *submission)
{
    const variable *v = s->index ? node_strip(s->index)->variable : NULL;
    const node *statement =
        v && v->declaration && !v->is_parameter && v->is_local ? v->declaration->parent->parent : NULL;
    if (s->first >= 0 || !statement || statement->kind != CXCursor_ForStmt ||
        statement->begin < submission->end)
        return s->first;
    return node_initializer(v->declaration) ? step_at(node_initializer(v->declaration)).first : -1;
}

static enum overlap steps_overlap(const pending *p, const step *owned, const step *used, const node *at)
{
    long first = step_first(used, p->submission);
    if (owned->first >= 0 && first >= owned->first && first - owned->first < MAX(owned->count, 1))
        return OVERLAP_CERTAIN;
    if (!p->has_moved && used->index) {
        if (owned->index && same(node_key(owned->index), node_key(used->index))) return OVERLAP_CERTAIN;
        if (owned->length && same(node_key(owned->length), node_key(used->index))) return OVERLAP_UNKNOWN;
    }
    if (loop_around(p->submission, at, true)) return OVERLAP_UNKNOWN;
    bool is_wide =
        owned->first == 0 && owned->is_range && (!used->index || !*node_operator(node_strip(used->index)));
    return is_wide || loop_around(p->submission, at, false) ? OVERLAP_LIKELY : OVERLAP_UNKNOWN;
}

static enum overlap pending_overlap(const pending *p, const use *u)
{
    if (p->use->is_atomic || !places_may_meet(p->use->place, u->place) || !(u->writes || p->use->writes))
        return OVERLAP_UNKNOWN;
    enum overlap overlap = p->is_doubtful ? OVERLAP_LIKELY : OVERLAP_CERTAIN;
    bool frees = u->node->parent && same(cursor_name(node_callee(u->node->parent)), "free");
    EACH (step, owned, p->use->place->steps) {
        const step *used = list_at(u->place->steps, INDEX(owned));
        if (frees && INDEX(owned) + 1 >= u->place->steps->len) break;
        if (used && !owned->member && !used->member)
            overlap = MIN(overlap, steps_overlap(p, owned, used, u->node));
    }
    return overlap;
}

static unsigned pending_line(const pending *p)
{
    return source_line_at(p->submission->tree->source, p->submission->begin)->number;
}

static bool place_has_index(const place *at, const variable *v)
{
    EACH (step, s, at->steps) {
        if ((s->index && variable_is_named_in(v, s->index)) ||
            (s->length && variable_is_named_in(v, s->length)))
            return true;
    }
    return false;
}

const list *pendings_use(const list *state, const use *u)
{
    list *next = list_new();
    EACH (pending, p, state) {
        enum overlap overlap = pending_overlap(p, u);
        if (overlap == OVERLAP_CERTAIN || (overlap == OVERLAP_LIKELY && !p->has_warned)) {
            node_diagnose(
                u->node, overlap == OVERLAP_CERTAIN ? WARNING_NONE : WARNING_WAIT,
                "'%s' is %s before a wait, while the task of line %u %s it; put '#pragma weft wait' first",
                use_text(u), u->writes ? "changed" : "read", pending_line(p),
                overlap == OVERLAP_CERTAIN ? p->use->writes ? "writes" : "reads"
                : p->use->writes           ? "may write"
                                           : "may read");
            if (overlap == OVERLAP_CERTAIN) continue;
            p = NEW(*p);
            p->has_warned = true;
        }
        /* A pointer that is given another value no longer leads to the task's memory. */
        if (u->writes && u->place->variable == p->use->place->variable &&
            place_pointers(u->place) < place_pointers(p->use->place) &&
            (type_points(u->type) || type_kind(u->type) == CXType_Record))
            continue;
        if (u->writes && !p->has_moved && place_has_index(p->use->place, u->place->variable)) {
            p = NEW(*p);
            p->has_moved = true;
        }
        list_add(next, p);
    }
    return next;
}

static bool variable_ends_with(const variable *v, const node *scope)
{
    if (v->is_static) return false;
    const task *t = task_around(scope);
    if (t && task_own_version(t)->body == scope && task_parameter(t, v))
        return task_parameter(t, v)->passing != PASS_SHARED && task_parameter(t, v)->passing != PASS_ADDRESS;
    return v->is_parameter ? !scope->parent->parent : node_holds(scope, v->offset);
}

const list *pendings_leave(const list *state, const node *scope, size_t offset)
{
    if (!state || !state->len) return state;
    list *next = list_new();
    EACH (pending, p, state) {
        const variable *v = p->use->place->variable;
        if (!variable_ends_with(v, scope))
            list_add(next, p);
        else if (!place_pointers(p->use->place))
            source_diagnose(scope->tree->source, offset, p->is_doubtful ? WARNING_SCOPE : WARNING_NONE,
                            format("'%s' goes out of scope before a wait, while the task of line %u %s it; "
                                   "put '#pragma weft wait' first",
                                   v->name, pending_line(p), p->is_doubtful ? "may use" : "uses"));
    }
    return next;
}
