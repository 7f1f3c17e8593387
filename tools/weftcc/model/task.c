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

task *task_around(const node *n)
{
    for (; n->parent; n = n->parent) {
        const directive *d = n->parent->directive;
        if (d && d->task && !d->function && n == node_last(n->parent)) return d->task;
    }
    return NULL;
}
