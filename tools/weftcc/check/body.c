#include "check/check.h"
#include "model/openmp.h"
#include "model/use.h"

enum { DEEPEST_ORIGIN = 3 };

/* Handles, locks and atomics look after themselves. */
static bool type_is_self_guarded(CXType type)
{
    const char *name = type_name(clang_getCanonicalType(type));
    CXType canonical = clang_getCanonicalType(type);
    return canonical.kind == CXType_Atomic || clang_isVolatileQualifiedType(canonical) ||
           (canonical.kind == CXType_Record && type_size(type) < 0) || strstr(name, "_IO_FILE") ||
           strstr(name, "pthread_") || type_is_lock(type);
}

static bool place_is_written_by_a_task(const program *p, const place *at)
{
    EACH (task, t, p->tasks) {
        EACH (section, s, t->sections) {
            if (s->mode != MODE_IN && s->mode != MODE_SCRATCH && places_nest(s->place, at)) return true;
        }
    }
    return false;
}

static bool value_mentions(const node *value, const node *target)
{
    WALK (n, value) {
        if (clang_isExpression(n->kind) && n->kind == target->kind && same(node_key(n), node_key(target)))
            return true;
    }
    return false;
}

static void reduction_check(const task *t, const section *s, const use *u, const node *body)
{
    const parameter *own = task_parameter_at(t, s->base);
    if (own && own->is_expression && task_parameter_at(t, u->node) != own)
        node_error(u->node, "this task can reach its reduction only as '%s'; spell it the same way here",
                   s->operand->text);
    const char *reduction = s->operand->reduction;
    const node *assignment = node_assignment(u->node);
    if (!assignment || !among(reduction, "+ * & | ^ min max")) return;
    const char *spelling = node_operator(assignment);
    bool fits = *spelling == *reduction || (*spelling == '-' && *reduction == '+') ||
                (*spelling == '/' && *reduction == '*');
    /* The old value may also come in through a test, or through a local copy. */
    if (same(spelling, "=")) {
        WALK (n, body) fits |= n != u->node && n->kind == u->node->kind && value_mentions(n, u->node);
    }
    if (!fits)
        node_error(u->node,
                   "'%s' does not accumulate into '%s', which is reduced with '%s' and may hold other "
                   "tasks' results; update it with that operator, or use 'inout'",
                   spelling, use_text(u), reduction);
}

static bool loop_holds_both(const node *n, const node *other)
{
    while (n && !(node_is_loop(n) && node_holds(n, other->begin))) n = n->parent;
    return n;
}

/* A callee may write to the task's copy. That is certainly a lost result if the program reads the variable
 * afterwards and never gave it a value. If the program only may depend on it, the task checks as it ends. */
static void copy_check(const program *p, const task *t, parameter *copy, const use *u)
{
    const variable *v = copy->variable;
    const node *body = task_own_version(t)->body;
    const node *initial = v->declaration && !v->is_parameter ? node_initializer(v->declaration) : NULL;
    bool has_value = v->is_parameter || v->is_static || (initial && !node_is_null(initial)), is_read = false;
    EACH (node, n, v->references) {
        const node *assignment = node_assignment(n);
        bool is_set = node_is_binary(assignment, "=");
        if (program_has_task_around(p, n) || (is_set && node_is_null(node_last(assignment)))) continue;
        has_value |= assignment || n->begin < body->begin;
        is_read |= n->begin > body->begin && !node_is_unary(node_user(n), "&");
        copy->is_watched |= !is_set && (n->begin > body->begin || loop_holds_both(n, body));
    }
    bool is_lost = is_read && !has_value;
    node_diagnose(
        u->node, is_lost ? WARNING_NONE : WARNING_COPY,
        "the task may write to '%s', of which it has only a copy%s; name it in 'out' or 'inout', or "
        "declare it inside the task",
        copy->name, is_lost ? ", and the program then reads it" : "");
}

/* Without a clause, a task gets its worker's instance. */
static void thread_local_report(const program *p, const task *t, const use *u)
{
    const variable *v = u->place->variable;
    bool is_set_outside = false;
    EACH (node, n, v->references) {
        is_set_outside |= !task_is_function(t) && node_root(n) == node_root(t->directive->node) &&
                          !program_has_task_around(p, n) && variable_changes_in(v, n);
    }
    node_diagnose(u->node, is_set_outside ? WARNING_NONE : WARNING_THREAD_LOCAL,
                  "'%1$s' is thread-local, so the task uses its worker's; pass it a copy or an address, or "
                  "add 'shared(%1$s)' if that is meant",
                  v->name);
}

/* Whether the expression depends on weft_worker_id(), directly or through local variables. */
static bool value_is_per_worker(const node *value, unsigned depth)
{
    WALK (n, value) {
        if (same(cursor_name(node_callee(n)), "weft_worker_id")) return true;
        const node *origin =
            depth && n->variable && !n->variable->is_static ? variable_origin(n->variable) : NULL;
        if (origin && value_is_per_worker(origin, depth - 1)) return true;
    }
    return false;
}

static bool use_is_per_worker(const use *u)
{
    if (!u->place->steps->len) return false;
    if (u->node->kind != CXCursor_CallExpr) return value_is_per_worker(u->node, DEEPEST_ORIGIN);
    EACH (node, argument, u->node->children) {
        if (same(use_text(&(use){.node = argument}), use_text(u)))
            return value_is_per_worker(argument, DEEPEST_ORIGIN);
    }
    return false;
}

static void uncovered_report(const program *p, const task *t, const use *u)
{
    const variable *v = u->place->variable;
    parameter *passed = task_parameter(t, v);
    const char *text = use_text(u);
    if (place_pointers(u->place)) {
        bool is_string = !u->writes && type_is_const(u->type) && u->is_unseen == false && !u->text &&
                         type_points(u->node->type) && type_size(u->type) == 1;
        node_diagnose(
            u->node, u->is_by_callee || is_string ? WARNING_UNCOVERED : WARNING_NONE,
            "the task uses '%s' through a pointer, and no clause covers that memory; give it a section in "
            "'in', 'out' or 'inout', or add 'shared(%s)' if the program looks after it",
            text, v->name);
    } else if (passed && passed->passing == PASS_SHARED) {
        node_error(
            u->node,
            "the task shares a part of '%s', and no clause covers '%s'; name that part in a clause too",
            passed->name, text);
    } else if (passed && passed->passing != PASS_ADDRESS) {
        if (task_is_function(t) || passed->passing == PASS_PRIVATE || omp_makes_private(p, t, v, u->node))
            return;
        if (u->writes)
            node_error(
                u->node,
                "the task writes to '%s', of which it has only a copy; name it in 'out' or 'inout', or "
                "declare it inside the task",
                passed->name);
        else if (u->may_write)
            copy_check(p, t, passed, u);
    } else if (v->is_thread_local && !v->is_local) {
        thread_local_report(p, t, u);
    } else if (u->writes || place_is_written_by_a_task(p, u->place)) {
        node_diagnose(u->node, WARNING_GLOBAL,
                      "the task %s '%s', which tasks share, and no clause covers it; name it in a data "
                      "clause or in 'shared'",
                      u->writes ? "writes to" : "reads", v->name);
    } else if (!type_is_const(v->type)) {
        list_add(t->static_reads, u);
    }
}

/* As `end` does in p[0:end - p]. */
static bool variable_ends_section(const variable *v, const section *s)
{
    const dimension *first = section_dimension(s, 0);
    const node *length = first && first->length->node ? node_strip(first->length->node) : NULL;
    return node_is_binary(length, "-") && type_points(v->type) &&
           node_strip(node_child(length, 0))->variable == v;
}

/* Another pointer to the same memory will do only where the task works on the program's own bytes. */
static bool section_covers(const task *t, const section *s, const place *at)
{
    if (places_nest(s->place, at) && !places_are_apart(s->place, at)) return true;
    if (section_is_private(s) || task_is_generated(t) || place_pointers(at) != 1) return false;
    if (variable_ends_section(at->variable, s)) return true;
    if (task_is_function(t)) return false;
    aliasing aliases = {.region = node_root(t->directive->node)};
    const place *named = place_resolve(s->place, aliases), *used = place_resolve(at, aliases);
    return places_nest(named, used) && !places_are_apart(named, used);
}

static void use_check(const program *p, const task *t, const version *ver, const use *u)
{
    const variable *v = u->place->variable;
    if (!v->is_static && !task_parameter(t, v) && node_holds(ver->definition, v->offset)) return;
    if (task_shares(t, v)) return;
    if (u->is_by_callee && v->is_thread_local && task_parameter(t, v))
        node_error(u->node,
                   "this call uses the worker's thread-local '%s', not the one in the clause; pass it as an "
                   "argument",
                   v->name);
    const char *read_only = NULL;
    bool is_writable = false;
    EACH (section, s, t->sections) {
        const step *last = list_last(s->place->steps);
        if (last && !last->member && last->count == 0 && place_leads_to(s->place, u->place)) return;
        if (!section_covers(t, s, u->place)) continue;
        if (s->mode == MODE_REDUCE && !u->is_by_task) reduction_check(t, s, u, ver->body);
        if (s->mode == MODE_IN) read_only = format("'in(%s)'", s->operand->text);
        is_writable |= s->mode != MODE_IN;
    }
    if (is_writable) return;
    EACH (input, i, t->inputs) {
        if (!read_only && places_nest(i->place, u->place)) read_only = "an input of its clauses";
    }
    if (read_only && (u->writes || u->may_write))
        node_diagnose(u->node, u->writes ? WARNING_NONE : WARNING_INPUT,
                      "the task %s '%s', which is %s; name it in 'inout'%s",
                      u->writes ? "writes to" : "may write to", use_text(u), read_only,
                      u->writes ? "" : ", or make the callee's parameter const");
    const parameter *passed = task_parameter(t, v);
    bool is_copy = passed && passed->passing != PASS_ADDRESS && !place_pointers(u->place);
    if (!read_only && (is_copy || !(type_is_self_guarded(u->type) || u->is_atomic || use_is_per_worker(u))))
        uncovered_report(p, t, u);
}

/* With no body to look at, a pointer is taken to be used. */
static void prototype_check(const task *t)
{
    EACH (parameter, each, t->parameters) {
        CXType type = each->variable->type;
        bool is_named =
            !type_points(type) || type_is_self_guarded(type_target(type)) || task_shares(t, each->variable);
        EACH (section, s, t->sections)
            is_named |= s->place->variable == each->variable || variable_ends_section(each->variable, s);
        bool is_string = !is_named && type_is_const(type_target(type)) && type_size(type_target(type)) == 1;
        if (!is_named)
            node_diagnose(
                t->directive->node, is_string ? WARNING_UNCOVERED : WARNING_NONE,
                "no clause covers what the pointer '%s' points to; give it a section, or name it in 'shared'",
                each->name);
    }
}

static bool cpu_version_precedes(const task *t, const version *v)
{
    EACH (version, earlier, t->versions) {
        if (earlier == v) break;
        if (earlier->directive->devices & DEVICE_CPU) return true;
    }
    return false;
}

/* Without braces, a literal lives to the end of the block around the statement, and in a task it would not.
 */
static void literal_check(const node *statement)
{
    if (!node_is_binary(statement, "=")) return;
    const place *target = place_behind(node_last(statement), (aliasing){.region = statement});
    if (target && target->variable->cursor.kind == CXCursor_CompoundLiteralExpr && !place_pointers(target))
        node_error(statement, "this compound literal ends with the task; declare a variable before the task");
}

void check_version(program *p, const task *t, const version *v)
{
    if (v->directive->on_device && !task_has_device(t))
        node_error(v->directive->node, "'on_device' needs a device version; add device(opencl)");
    if ((t->directive->shared->len || v->directive->shared->len) && (v->directive->devices & DEVICE_OPENCL))
        node_error(v->directive->node,
                   "a device cannot reach what is 'shared'; use data clauses, or device(cpu)");
    if (v->directive->file && t->has_extra_slots)
        node_error(v->directive->node,
                   "a hand-written kernel gets only the parameters, so each section must be "
                   "a part of one, and start where the value parameters say");
    if (v->directive->devices == DEVICE_CPU && cpu_version_precedes(t, v))
        node_error(
            v->directive->node,
            "'%s' has a CPU version already, so this one would never run; give one of them device(opencl)",
            t->name);
    if (!v->body) {
        if (v->directive == t->directive) prototype_check(t);
        return;
    }
    const node *jump = task_is_function(t) ? NULL : jump_crossing(v->body, false);
    if (jump) {
        node_error(jump,
                   "'%s' jumps into or out of a task; set a variable in the task, and test it after a wait",
                   jump_name(jump));
        return;
    }
    literal_check(v->body);
    const complaint *c = tree_complaint_in(p->tree, v->definition->begin, v->definition->end);
    if (c)
        source_report(p->tree->source, c->offset, version_is_generated(v),
                      format("weftcc cannot read this task, and so cannot check it: %s", c->message));
    list *uses = c ? NULL : uses_collect(p, v->body, (aliasing){v->definition, true, 0});
    EACH (use, u, uses) use_check(p, t, v, u);
}
