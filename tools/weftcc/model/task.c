#include "model/task.h"

version *task_own_version(const task *t)
{
    return list_at(t->versions, 0);
}

bool task_is_function(const task *t)
{
    return t->directive->function != NULL;
}

bool version_is_generated(const version *v)
{
    return (v->directive->devices & DEVICE_OPENCL) && !v->directive->file;
}

bool task_is_generated(const task *t)
{
    EACH (version, v, t->versions) {
        if (version_is_generated(v)) return true;
    }
    return false;
}

bool task_has_device(const task *t)
{
    EACH (version, v, t->versions) {
        if (v->directive->devices & DEVICE_OPENCL) return true;
    }
    return false;
}

bool task_shares(const task *t, const variable *v)
{
    EACH (version, each, t->versions) {
        EACH (expression, e, each->directive->shared) {
            if (node_strip(e->node)->variable == v) return true;
        }
    }
    return false;
}

parameter *task_parameter(const task *t, const variable *v)
{
    EACH (parameter, p, t->parameters) {
        if (p->variable == v) return p;
    }
    return NULL;
}

parameter *task_parameter_at(const task *t, const node *n)
{
    if (n->kind == CXCursor_DeclRefExpr) return n->variable ? task_parameter(t, n->variable) : NULL;
    EACH (parameter, p, t->parameters) {
        if (p->is_expression && node_strip(n) == n && clang_isExpression(n->kind) &&
            same(node_key(n), node_key(p->reference)))
            return p;
    }
    return NULL;
}

bool parameter_is_indirect(const parameter *p)
{
    return p->passing == PASS_ARRAY_COPY || p->passing == PASS_SHARED || p->passing == PASS_ADDRESS;
}

bool parameter_is_pointer_in_body(const parameter *p)
{
    return parameter_is_indirect(p) && !p->is_copied_in;
}

bool parameter_is_unaliased(const parameter *p)
{
    if (p->anchor && p->anchor->mode == MODE_REDUCE) return true;
    if (p->passing != PASS_SHARED || p->variable->is_static || type_is_array(p->variable->type) ||
        type_kind(p->variable->type) == CXType_Record)
        return false;
    EACH (node, n, p->variable->references) {
        if (node_is_unary(node_user(n), "&")) return false;
    }
    return true;
}

task *task_around(const node *n)
{
    for (; n->parent; n = n->parent) {
        const directive *d = n->parent->directive;
        if (d && d->task && !d->function && n == node_last(n->parent)) return d->task;
    }
    return NULL;
}

bool program_has_task_around(const program *p, const node *n)
{
    for (; n->parent; n = n->parent) {
        if (n->parent->kind != CXCursor_IfStmt || n != node_last(n->parent)) continue;
        const directive *d = list_at(
            p->directives, list_count_up_to(p->directives, offsetof(directive, begin), n->parent->begin) - 1);
        if (d && d->begin == n->parent->begin && d->kind == DIRECTIVE_TASK) return true;
    }
    return false;
}
