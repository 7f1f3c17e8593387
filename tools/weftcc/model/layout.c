#include "model/layout.h"

#include "model/openmp.h"
#include "model/spelling.h"
#include "model/use.h"
#include "text/token.h"

list *layout_clause_reads(program *p, const section *s)
{
    list *reads = list_new(), *parts = list_new();
    list_add(parts, s->root);
    EACH (dimension, d, s->dimensions) {
        if (d->start->node) list_add(parts, d->start->node);
        if (d->length->node) list_add(parts, d->length->node);
    }
    EACH (node, part, parts) {
        list *uses = uses_collect(p, part, (aliasing){0});
        EACH (use, u, uses) {
            bool is_object = u->node == s->root && !s->dimensions->len;
            if (!is_object && !u->text && !u->is_unseen && u->node == node_strip(u->node)) list_add(reads, u);
        }
    }
    return reads;
}

list *layout_siblings(const task *t, const section *s)
{
    list *siblings = list_new();
    EACH (section, other, t->sections) {
        if (same(node_key(other->root), node_key(s->root)) && other->dimensions->len == s->dimensions->len)
            list_add(siblings, other);
    }
    return siblings;
}

static list *reads_collect(program *p, const task *t)
{
    list *reads = list_new();
    EACH (section, s, t->sections) g_ptr_array_extend(reads, layout_clause_reads(p, s), NULL, NULL);
    return reads;
}

/* A reduction works on a copy, so its variable can lead to nothing else that the task uses. */
static bool reduction_is_alone(const task *t, const section *reduced, const list *reads)
{
    const variable *v = reduced->place->variable;
    const step *first = list_at(reduced->place->steps, 0);
    unsigned pointers = place_pointers(reduced->place);
    if (pointers > (first && first->follows_pointer)) return false;
    EACH (section, s, t->sections) {
        if (s != reduced && s->place->variable == v) return false;
    }
    EACH (use, u, reads) {
        if (u->place->variable == v && u->place->steps->len) return false;
    }
    return true;
}

static bool global_is_captured(const task *t, const variable *v, const list *reads)
{
    /* On a worker, the name of a thread-local variable would lead to another object. */
    EACH (section, s, t->sections) {
        if (s->place->variable == v && (section_is_private(s) || !place_pointers(s->place)))
            return section_is_private(s) || v->is_thread_local;
    }
    EACH (use, u, reads) {
        if (u->place->variable == v && (v->is_thread_local || !u->place->steps->len) &&
            !type_is_const(v->type))
            return true;
    }
    return t->outer && task_parameter(t->outer, v);
}

static bool variable_changes_in_a_task(const program *p, const variable *v)
{
    EACH (node, n, v->references) {
        if (program_has_task_around(p, n) && variable_changes_in(v, n)) return true;
    }
    return false;
}

/* A shared pointer is copied where that loses nothing, so that the submitter may go on along a list. */
static bool variable_needs_address(const program *p, const task *t, const variable *v)
{
    EACH (section, s, t->sections) {
        if (s->place->variable == v && section_is_private(s)) return false;
    }
    bool is_pointer = type_points(v->type) && !variable_is_array(v);
    if (v->is_static && v->is_local) return true;
    if (is_pointer && !clang_isVolatileQualifiedType(v->type))
        return task_shares(t, v) && variable_changes_in_a_task(p, v);
    return task_shares(t, v) || type_is_lock(v->type) ||
           (type_kind(type_element(v->type)) == CXType_Atomic && variable_changes_in_a_task(p, v));
}

static void reference_capture(const program *p, task *t, const node *n, const list *reads)
{
    const node *body = task_own_version(t)->body;
    variable *v = n->kind == CXCursor_DeclRefExpr ? n->variable : NULL;
    if (!v || node_holds(body, v->offset) || task_parameter(t, v)) return;
    if (!v->is_local && !global_is_captured(t, v, reads)) return;
    /* A name in an OpenMP clause has no parent, and is not among the variable's references. */
    bool is_counter = n->parent && variable_only_counts_in(v, body);
    enum passing passing = variable_needs_address(p, t, v) ? PASS_ADDRESS
                           : variable_is_array(v)          ? PASS_ARRAY_COPY
                           : is_counter                    ? PASS_PRIVATE
                                                           : PASS_VALUE;
    list_add(t->parameters,
             NEW((parameter){.variable = v, .name = node_text(n), .reference = n, .passing = passing}));
}

void layout_capture(program *p, task *t)
{
    const node *body = task_own_version(t)->body;
    list *reads = reads_collect(p, t);
    EACH (section, s, t->sections) {
        if (s->mode != MODE_REDUCE || s->operand->brackets->len || node_is_array(s->base) ||
            s->base->variable || reduction_is_alone(t, s, reads))
            continue;
        variable *v =
            NEW((variable){.name = format("weft_reduced%zu", INDEX(s)), .type = s->scalar, .is_local = true});
        list_add(t->parameters, NEW((parameter){.variable = v,
                                                .name = v->name,
                                                .reference = s->base,
                                                .is_expression = true,
                                                .passing = PASS_SHARED,
                                                .anchor = s}));
    }
    for (const node *n = body; n; n = task_parameter_at(t, n) ? node_after(n, body) : node_next(n, body))
        reference_capture(p, t, n, reads);
    list *pragmas = omp_pragmas_in(p, t);
    EACH (omp_pragma, o, pragmas) {
        EACH (omp_mention, m, o->mentions) reference_capture(p, t, m->reference, reads);
    }
}

static bool section_is_redirected(const task *t, const section *s)
{
    const parameter *p = task_parameter_at(t, s->base);
    return p && p->is_expression;
}

static void anchor_choose(const task *t, parameter *p)
{
    EACH (section, s, t->sections) {
        if (s->place->variable != p->variable || section_is_redirected(t, s)) continue;
        const step *first = list_at(s->place->steps, 0);
        unsigned pointers = place_pointers(s->place);
        if (!pointers && task_is_function(t))
            node_error(s->base,
                       type_points(p->variable->type)
                           ? "'%s' names the pointer itself; name what it points to, as in *p or p[0:n]"
                           : "'%s' is passed by value, so it needs no clause, and cannot be an output",
                       s->operand->text);
        if (!pointers && p->passing != PASS_SHARED) p->passing = PASS_SHARED, p->anchor = s;
        if (pointers == 1 && first->follows_pointer && p->passing == PASS_VALUE)
            p->passing = PASS_POINTER, p->anchor = s;
    }
}

static void inputs_find(task *t, const list *reads)
{
    GHashTable *seen = table_new();
    EACH (use, u, reads) {
        const variable *v = u->place->variable;
        const parameter *p = task_parameter(t, v);
        bool is_live = p ? p->passing == PASS_SHARED || p->passing == PASS_ADDRESS : v->is_static;
        if (!place_pointers(u->place) && (!is_live || type_is_const(v->type))) continue;
        bool is_covered = false, is_written = false;
        EACH (section, s, t->sections) {
            if (!places_nest(s->place, u->place) || places_are_apart(s->place, u->place)) continue;
            is_covered = true;
            is_written |= s->mode != MODE_IN;
        }
        const node *body = task_is_function(t) ? NULL : task_own_version(t)->body;
        if (is_written || (body && !variable_is_named_in(v, body))) continue;
        if (g_hash_table_add(seen, (char *)node_key(u->node)))
            list_add(t->inputs, NEW((input){.node = u->node, .place = u->place, .needs_order = !is_covered}));
    }
}

/* Whether a task can compute `n` from the values that it gets, without reading memory or calling anything. */
static bool layout_can_compute(const task *t, const node *n)
{
    long value;
    if (node_integer(n, &value)) return true;
    if (n->variable) {
        const parameter *p = task_parameter(t, n->variable);
        return p && p->passing == PASS_VALUE && !type_points(n->type);
    }
    if (n->kind == CXCursor_TypeRef) return !cursor_is_local(clang_getCursorReferenced(n->cursor));
    bool is_arithmetic = *node_operator(n) && !operator_assigns(node_operator(n));
    if (!is_arithmetic && node_strip(n) == n && n->kind != CXCursor_ConditionalOperator &&
        n->kind != CXCursor_CStyleCastExpr && n->kind != CXCursor_MemberRefExpr)
        return false;
    EACH (node, child, n->children) {
        if (!layout_can_compute(t, child)) return false;
    }
    return !type_points(n->type);
}

static slot *slot_add(task *t, slot s)
{
    const slot *last = list_last(t->slots);
    s.arg = last ? last->arg + 1 + (last->section ? section_pitches(last->section) : 0) : 0;
    list_add(t->slots, NEW(s));
    return list_last(t->slots);
}

static bool quantity_is_known(const task *t, const quantity *q)
{
    return q->is_constant || q->slot || (q->node && layout_can_compute(t, q->node));
}

static void quantity_provide(task *t, quantity *q)
{
    if (!quantity_is_known(t, q)) q->slot = slot_add(t, (slot){.quantity = q});
}

static void device_slots_add(task *t)
{
    EACH (section, s, t->sections) {
        bool is_chosen_among = layout_siblings(t, s)->len > 1;
        EACH (dimension, d, s->dimensions) {
            quantity_provide(t, d->start);
            if (is_chosen_among || s->mode == MODE_REDUCE) quantity_provide(t, d->length);
            if (INDEX(d) + 1 >= s->end) quantity_provide(t, d->stride);
        }
    }
    EACH (input, i, t->inputs) {
        if (type_is_integer(i->node->type) || type_is_floating(i->node->type))
            i->slot = slot_add(t, (slot){.input = i->node});
    }
}

static void offset_provide(task *t, parameter *p)
{
    const section *s = p->anchor;
    bool is_known = s->root->variable == p->variable;
    EACH (dimension, d, s->dimensions) {
        is_known &= quantity_is(d->start, 0) ||
                    (quantity_is_known(t, d->start) &&
                     (section_is_pitched_at(s, INDEX(d)) || quantity_is_known(t, d->stride)));
    }
    if (is_known || p->is_expression) return;
    const char *origin = task_is_function(t) ? p->name : spelling_of(p->reference, t->outer);
    p->offset = NEW((quantity){.text = format("(char *)(%s) - (char *)%s%s", s->address,
                                              p->passing == PASS_SHARED ? "&" : "", origin)});
    quantity_provide(t, p->offset);
}

static void extents_provide(task *t, parameter *p)
{
    p->extents = list_new();
    const char *level = spelling_operand(p->reference, t->outer);
    CXType type = p->variable->type;
    for (bool is_pointer = p->variable->is_parameter; type_points(type); is_pointer = false) {
        if (type_kind(type) == CXType_VariableArray && !is_pointer) {
            list_add(p->extents, NEW((quantity){.text = format("sizeof %s / sizeof %s[0]", level, level)}));
            quantity_provide(t, list_last(p->extents));
        }
        type = type_target(type), level = format("%s[0]", level);
    }
}

static void private_sections_check(const task *t, const list *reads)
{
    EACH (section, s, t->sections) {
        if (!section_is_private(s) || section_is_redirected(t, s)) continue;
        bool reduces = s->mode == MODE_REDUCE;
        if (task_is_function(t) && !task_parameter(t, s->place->variable))
            node_error(s->base, "a function task %s through a parameter; pass it the address of '%s'",
                       reduces ? "reduces" : "gets scratch", s->operand->text);
        else if (!reduction_is_alone(t, s, reads))
            node_error(s->base,
                       "'%s' is %s, so it needs a pointer of its own, which the "
                       "task uses for nothing else",
                       s->operand->text, reduces ? "reduced in a private copy" : "scratch");
    }
}

/* Working on a local is safe if nothing else reaches the variable meanwhile, no child task included. */
static void copies_in_choose(const program *p, const task *t)
{
    if (!omp_pragmas_in(p, t)->len || task_is_generated(t)) return;
    const node *body = task_own_version(t)->body;
    EACH (directive, d, p->directives) {
        if (d->kind != DIRECTIVE_FOR && node_holds(body, d->begin)) return;
    }
    EACH (parameter, each, t->parameters) {
        const variable *v = each->variable;
        each->is_copied_in = each->passing == PASS_SHARED && !each->is_expression &&
                             !type_is_array(v->type) && type_kind(v->type) != CXType_Record &&
                             parameter_is_unaliased(each) && !task_shares(t, v);
        EACH (node, n, v->references) {
            if (node_holds(body, n->begin) && node_is_unary(node_user(n), "&")) each->is_copied_in = false;
        }
    }
}

static void thread_local_check(const task *t, const node *n, const variable *v)
{
    if (task_is_function(t) && v->is_thread_local)
        node_error(n, "'%s' is thread-local, so the task would use a worker's; pass it as a parameter",
                   v->name);
}

void layout_make(program *p, task *t)
{
    list *reads = reads_collect(p, t);
    EACH (section, s, t->sections) thread_local_check(t, s->base, s->place->variable);
    private_sections_check(t, reads);
    EACH (parameter, each, t->parameters) anchor_choose(t, each);
    copies_in_choose(p, t);
    inputs_find(t, reads);

    EACH (parameter, each, t->parameters) {
        if (!each->anchor && each->passing != PASS_PRIVATE)
            each->slot = slot_add(t, (slot){.parameter = each});
        EACH (section, s, t->sections) {
            if (s->place->variable == each->variable) s->slot = slot_add(t, (slot){.section = s});
        }
    }
    EACH (section, s, t->sections) {
        if (!s->slot) s->slot = slot_add(t, (slot){.section = s});
    }
    size_t plain = t->slots->len;
    if (task_is_generated(t)) device_slots_add(t);
    EACH (parameter, each, t->parameters) {
        if (each->anchor) offset_provide(t, each);
        if (!task_is_function(t)) extents_provide(t, each);
    }
    t->has_extra_slots = t->slots->len > plain;
}
