#include "check/check.h"
#include "model/use.h"

/* Handles, locks and atomics look after themselves. */
static bool type_is_self_guarded(CXType type)
{
    const char *name = type_name(clang_getCanonicalType(type));
    CXType canonical = clang_getCanonicalType(type);
    return canonical.kind == CXType_Atomic || clang_isVolatileQualifiedType(canonical) ||
           (canonical.kind == CXType_Record && type_size(type) < 0) || strstr(name, "_IO_FILE") ||
           strstr(name, "pthread_") || among(name, "sem_t mtx_t cnd_t atomic_flag");
}

static bool place_is_written_by_a_task(const program *p, const place *at)
{
    EACH (task, t, p->tasks) {
        EACH (section, s, t->sections) {
            if (s->mode != MODE_IN && places_nest(s->place, at)) return true;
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

static void uncovered_report(const program *p, const task *t, const use *u)
{
    const variable *v = u->place->variable;
    const parameter *passed = task_parameter(t, v);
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
        if (task_is_function(t) || passed->passing == PASS_PRIVATE || !(u->writes || u->may_write)) return;
        node_diagnose(
            u->node, u->writes ? WARNING_NONE : WARNING_COPY,
            "the task %s '%s', of which it has only a copy; name it in 'out' or 'inout', or declare "
            "it inside the task",
            u->writes ? "writes to" : "may write to", passed->name);
    } else if (u->writes || place_is_written_by_a_task(p, u->place)) {
        node_diagnose(u->node, WARNING_GLOBAL,
                      "the task %s '%s', which tasks share, and no clause covers it; name it in a data "
                      "clause or in 'shared'",
                      u->writes ? "writes to" : "reads", v->name);
    }
}

static void use_check(const program *p, const task *t, const version *ver, const use *u)
{
    const variable *v = u->place->variable;
    if (!v->is_static && !task_parameter(t, v) && node_holds(ver->definition, v->offset)) return;
    const char *read_only = NULL;
    bool is_writable = false;
    EACH (section, s, t->sections) {
        if (!places_nest(s->place, u->place)) continue;
        const step *last = list_last(s->place->steps);
        if (last && !last->member && last->count == 0) return;
        if (places_are_apart(s->place, u->place)) continue;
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
    if (!read_only && (is_copy || !(type_is_self_guarded(u->type) || u->is_atomic)))
        uncovered_report(p, t, u);
}

/* With no body to look at, a pointer is taken to be used. */
static void prototype_check(const task *t)
{
    EACH (parameter, each, t->parameters) {
        CXType type = each->variable->type;
        bool is_named = !type_points(type) || type_is_self_guarded(type_target(type));
        EACH (section, s, t->sections) is_named |= s->place->variable == each->variable;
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

void check_version(program *p, const task *t, const version *v)
{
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
    const complaint *c = tree_complaint_in(p->tree, v->definition->begin, v->definition->end);
    if (c)
        source_report(p->tree->source, c->offset, version_is_generated(v),
                      format("weftcc cannot read this task, and so cannot check it: %s", c->message));
    list *uses = c ? NULL : uses_collect(p, v->body, (aliasing){v->definition, true, 0});
    EACH (use, u, uses) use_check(p, t, v, u);
}
