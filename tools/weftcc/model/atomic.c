#include "model/atomic.h"

#include "syntax/clause.h"
#include "text/token.h"

static bool nodes_match(const node *a, const node *b)
{
    return same(node_key(a), node_key(b));
}

/* x++, x += e, x = x + e, x = e + x, or else x = e. */
static bool update_read(atomic_statement *a, const node *n)
{
    n = node_strip(n);
    const char *spelling = node_operator(n);
    if (!operator_assigns(spelling)) return false;
    a->target = node_strip(node_child(n, 0));
    a->operation = format("%.*s", MAX(1, (int)strlen(spelling) - 1), spelling);
    a->value = n->kind == CXCursor_UnaryOperator ? NULL : node_last(n);
    a->captures_old = !a->value && node_child(n, 0)->begin == n->begin;
    if (!same(spelling, "=")) return true;

    const node *formula = node_strip(node_last(n));
    for (size_t side = 0; side < 2 && node_is_binary(formula, "+ - * / % & | ^ << >>"); side++) {
        if (!nodes_match(node_child(formula, side), a->target)) continue;
        a->operation = node_operator(formula);
        a->value = node_child(formula, !side);
        a->is_reversed = side;
        break;
    }
    return true;
}

/* { v = x; x += e; } in either order. */
static bool block_read(atomic_statement *a, const node *block)
{
    for (size_t i = 0; i < 2 && block->children && block->children->len == 2; i++) {
        const node *copy = node_child(block, i);
        *a = (atomic_statement){.statement = block, .pragma = a->pragma};
        if (!node_is_binary(copy, "=") || !update_read(a, node_child(block, !i)) ||
            !nodes_match(node_last(copy), a->target))
            continue;
        a->result = node_child(copy, 0);
        a->captures_old = i == 0;
        return true;
    }
    return false;
}

static bool pragma_has(const foreign_pragma *p, const char *clause)
{
    for (token t = token_read(p ? p->rest : ""); t.kind != TOKEN_END; t = token_read(t.end))
        if (token_is(t, clause)) return true;
    return false;
}

static bool statement_read(atomic_statement *a, const node *n)
{
    if (pragma_has(a->pragma, "compare")) return false;
    if (n->kind == CXCursor_CompoundStmt) return block_read(a, n);
    if (node_is_binary(n, "=") && pragma_has(a->pragma, "read")) {
        a->result = node_child(n, 0);
        a->target = node_strip(node_last(n));
        a->captures_old = true;
        return true;
    }
    bool captures = !a->pragma || pragma_has(a->pragma, "capture");
    if (captures && node_is_binary(n, "=") && update_read(a, node_last(n))) {
        a->result = node_child(n, 0);
        return true;
    }
    return update_read(a, n);
}

/* A second mention of the target would be read apart from the update. */
static bool target_is_sound(const atomic_statement *a)
{
    CXType type = a->target->type;
    if (!type_is_integer(type) && !type_is_floating(type)) return false;
    if (type_size(type) > (long)sizeof(long) ||
        clang_Cursor_isBitField(clang_getCursorReferenced(a->target->cursor)))
        return false;
    WALK (n, a->value) {
        if (n->kind == a->target->kind && nodes_match(n, a->target)) return false;
    }
    return true;
}

atomic_statement *atomic_read(const node *n)
{
    if (!n->parent || !clang_isStatement(n->parent->kind)) return NULL;
    const directive *d = n->parent->directive;
    bool is_own = d && d->kind == DIRECTIVE_ATOMIC && !n->sibling;
    const foreign_pragma *p = is_own ? NULL : pragma_before(n);
    if (!is_own && !(p && (same(p->name, "omp atomic") || same(p->name, "acc atomic")))) return NULL;
    atomic_statement *a = NEW((atomic_statement){.statement = n, .pragma = p});
    if (!statement_read(a, n) || !target_is_sound(a)) a->target = NULL;
    return a;
}

bool atomic_check(const atomic_statement *a)
{
    if (!a->target)
        node_error(a->statement, "an atomic statement updates one number of up to 8 bytes, as in x += e, "
                                 "x = x * e or v = x++, where e does not use x");
    return a->target != NULL;
}

atomic_statement *atomic_of_target(const node *n)
{
    const node *statement = n;
    while (statement->parent && clang_isExpression(statement->parent->kind)) statement = statement->parent;
    atomic_statement *a = atomic_read(statement);
    if (!a && statement->parent && statement->parent->kind == CXCursor_CompoundStmt)
        a = atomic_read(statement->parent);
    return a && a->target && nodes_match(n, a->target) ? a : NULL;
}

const char *atomic_combine(const atomic_statement *a, const char *old, const char *value)
{
    if (!a->operation) return old;
    if (same(a->operation, "=")) return value;
    return format("%s %s %s", a->is_reversed ? value : old, a->operation, a->is_reversed ? old : value);
}
