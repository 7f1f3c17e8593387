/* Follows a function's statements in the order that they run. */
#include "check/check.h"
#include "check/pending.h"
#include "model/layout.h"

enum { DEEPEST_CALL = 64, DEEPEST_REPEATED_LOOP = 4 };

/* A loop or a switch, and the states that jump to its end and to its next round. */
typedef struct target {
    const node *statement;
    const list *entry, *broken, *continued;
    struct target *outer;
} target;

typedef struct walk {
    program *program;
    const node *body;
    aliasing aliases;
    const list *state;
    target *target;
    unsigned loops;
} walk;

enum waiting { WAITS_NEVER = 1, WAITS_PERHAPS, WAITS };

static enum waiting call_waits(program *p, const node *call, unsigned depth)
{
    CXCursor callee = node_callee(call);
    const char *name = cursor_name(callee);
    /* The tasks of a recording do not start until its graph is run. */
    if (among(name,
              "weft_wait weft_wait_on_items weft_scope_end weft_shutdown weft_release_item weft_graph_end"))
        return WAITS;
    if (!*name || depth == DEEPEST_CALL) return WAITS_PERHAPS;
    if (call_task(p, call) || g_str_has_prefix(name, "weft_") || tree_is_library(p->tree, callee))
        return WAITS_NEVER;

    enum waiting waits = GPOINTER_TO_INT(g_hash_table_lookup(p->waiters, name));
    const node *definition = tree_definition(p->tree, callee);
    if (waits || !definition) return waits ? waits : WAITS_PERHAPS;
    g_hash_table_insert(p->waiters, (char *)name, GINT_TO_POINTER(waits = WAITS_NEVER));
    WALK (n, definition) {
        enum waiting inner = n->kind == CXCursor_CallExpr ? call_waits(p, n, depth + 1) : WAITS_NEVER;
        waits = n->directive && n->directive->kind == DIRECTIVE_WAIT ? WAITS : MAX(waits, inner);
    }
    g_hash_table_insert(p->waiters, (char *)name, GINT_TO_POINTER(waits));
    return waits;
}

static void uses_apply(walk *w, const list *uses)
{
    EACH (use, u, uses) {
        if (w->state->len && !u->is_by_task && !u->is_unseen) w->state = pendings_use(w->state, u);
    }
}

/* The value of the task's `if`, where a constant or a constant argument gives it. */
static bool condition_value(const task *t, const node *call, long *value)
{
    const node *condition = t->directive->condition ? node_strip(t->directive->condition->node) : NULL;
    guint position;
    if (condition && call && g_ptr_array_find(t->variables, condition->variable, &position))
        condition = node_child(call, position + 1);
    *value = 1;
    return !t->directive->condition || (condition && node_integer(condition, value));
}

/* What the task reaches by address with no data clause: static variables must keep their values, and shared
 * locals must stay in scope. */
static void unnamed_add(walk *w, const task *t, pending model)
{
    const node *body = task_own_version(t)->body;
    bool may_lock = t->static_reads->len && body && strstr(node_text(body), "_lock");
    EACH (use, u, t->static_reads) {
        pending read = model;
        read.use = u;
        read.is_doubtful |= may_lock || !u->place->variable->is_local;
        w->state = pendings_add(w->state, read);
    }
    EACH (parameter, p, t->parameters) {
        if (p->passing != PASS_ADDRESS || p->variable->is_static) continue;
        pending held = model;
        held.use =
            NEW((use){.place = NEW((place){p->variable, list_new()}), .text = p->name, .is_atomic = true});
        held.is_doubtful |= task_shares(t, p->variable);
        w->state = pendings_add(w->state, held);
    }
}

static void task_submit(walk *w, const task *t, const node *submission, const list *uses)
{
    const node *call = task_is_function(t) ? submission : NULL;
    list *owned = list_new();
    EACH (use, u, uses) {
        if (u->is_by_task) list_add(owned, u);
    }
    EACH (input, i, t->inputs) {
        use read = {.node = submission, .text = node_text(i->node), .type = i->node->type};
        read.place = call ? place_seen_by_caller(i->place, t->variables, call, w->aliases) : i->place;
        if (!read.place) continue;
        w->state = pendings_use(w->state, &read);
        list_add(owned, NEW(read));
    }
    long is_deferred;
    bool is_known = condition_value(t, call, &is_deferred);
    pending added = {.submission = submission, .on_device = task_has_device(t), .is_doubtful = !is_known};
    if (is_deferred) unnamed_add(w, t, added);
    list *awaited = list_new();
    EACH (use, u, owned) {
        const step *last = list_last(u->place->steps);
        if (last && !last->member && last->count == 0) continue;
        added.use = u;
        if (is_deferred)
            w->state = pendings_add(w->state, added);
        else if (u->is_by_task)
            list_add(awaited, NEW((section){.place = u->place, .mode = u->writes ? MODE_INOUT : MODE_IN}));
    }
    w->state = pendings_wait_on(w->state, awaited);
}

static void statement_walk(walk *w, const node *n);

static void expression_walk(walk *w, const node *n)
{
    if (node_only_gives_type(n)) return;
    for (size_t i = 0; n->children && i < n->children->len; i++)
        statement_walk(w, node_child(n, node_is_binary(n, "=") ? !i : i));
    const task *t = n->kind == CXCursor_CallExpr ? call_task(w->program, n) : NULL;
    if (!w->state || (!t && !w->state->len && n->kind != CXCursor_CallExpr)) return;

    enum waiting waits =
        n->kind == CXCursor_CallExpr && w->state->len ? call_waits(w->program, n, 0) : WAITS_NEVER;
    if (waits != WAITS_NEVER) w->state = waits == WAITS ? list_new() : pendings_doubt(w->state);
    list *uses = list_new();
    if (t || w->state->len) uses_add(uses, w->program, n, w->aliases);
    uses_apply(w, uses);
    if (t) task_submit(w, t, n, uses);
    if (among(cursor_name(node_callee(n)), "exit _exit _Exit abort err errx __assert_fail")) w->state = NULL;
}

static void body_walk(program *p, const node *body, const node *region)
{
    walk w = {.program = p, .body = body, .aliases = {.region = region}, .state = list_new()};
    statement_walk(&w, body);
    pendings_leave(w.state, body, node_statement_end(body) - 1);
}

static void directive_walk(walk *w, const node *n)
{
    const directive *d = n->directive;
    const task *t = d->task;
    bool runs_here = d->kind == DIRECTIVE_FOR || d->kind == DIRECTIVE_ATOMIC;
    if (runs_here) statement_walk(w, node_last(n));
    if (!w->state || runs_here) return;
    if (d->kind == DIRECTIVE_WAIT) {
        list *sections = sections_resolve(d, task_around(n));
        EACH (section, s, sections) s->place = place_resolve(s->place, w->aliases);
        w->state = d->operands->len ? pendings_wait_on(w->state, sections) : list_new();
        return;
    }
    EACH (section, s, t->sections) uses_apply(w, layout_clause_reads(w->program, s));
    const list *inside = w->state->len ? uses_collect(w->program, node_last(n), (aliasing){0}) : NULL;
    EACH (use, u, inside) {
        const parameter *p = task_parameter(t, u->place->variable);
        bool is_copied =
            p && p->passing != PASS_SHARED && p->passing != PASS_ADDRESS && !place_pointers(u->place);
        if (is_copied && !u->writes && task_parameter_at(t, u->node) == (u->node->variable ? p : NULL))
            w->state = pendings_use(w->state, u);
    }
    list *uses = list_new();
    uses_add(uses, w->program, n, w->aliases);
    task_submit(w, t, n, uses);
}

static void branches_walk(walk *w, const node *n)
{
    statement_walk(w, node_child(n, 0));
    const list *before = w->state;
    statement_walk(w, node_child(n, 1));
    const list *taken = w->state;
    w->state = before;
    if (node_child(n, 2)) statement_walk(w, node_child(n, 2));
    w->state = pendings_merge(taken, w->state, n);
    if (n->kind == CXCursor_IfStmt) w->state = pendings_leave(w->state, n, n->end - 1);
}

/* A second round shows what one iteration does to the next. */
static void loop_walk(walk *w, const node *n)
{
    const node *body = n->kind == CXCursor_DoStmt ? node_child(n, 0) : node_last(n);
    const node *step = n->kind == CXCursor_DoStmt ? node_last(n)
                       : n->children->len == 4    ? node_child(n, 2)
                                                  : NULL;
    target t = {.statement = n, .outer = w->target};
    w->target = &t;
    int rounds = w->loops++ < DEEPEST_REPEATED_LOOP ? 2 : 1;
    for (int round = 0; round < rounds; round++) {
        EACH (node, part, n->children) {
            if (part != body && part != step) statement_walk(w, part);
        }
        statement_walk(w, body);
        w->state = pendings_leave(w->state, body, body->end - 1);
        w->state = pendings_merge(w->state, t.continued, n);
        if (step) statement_walk(w, step);
        long condition = 1;
        if (n->kind == CXCursor_DoStmt && node_integer(step, &condition) && !condition) break;
    }
    long always = n->children->len == 1;
    if (n->kind == CXCursor_WhileStmt) node_integer(node_child(n, 0), &always);
    w->state = pendings_leave(pendings_merge(always ? NULL : w->state, t.broken, n), n, n->end - 1);
    w->target = t.outer;
    w->loops--;
}

static void switch_walk(walk *w, const node *n)
{
    statement_walk(w, node_child(n, 0));
    target t = {.statement = n, .entry = w->state, .outer = w->target};
    w->target = &t;
    statement_walk(w, node_last(n));
    w->state = pendings_merge(w->state, t.broken, n);
    w->target = t.outer;
}

static void jump_walk(walk *w, const node *n)
{
    target *t = n->kind == CXCursor_ReturnStmt ? NULL : w->target;
    while (t && n->kind == CXCursor_ContinueStmt && !node_is_loop(t->statement)) t = t->outer;
    if (n->children) statement_walk(w, node_child(n, 0));
    const list *state = pendings_leave(w->state, t ? node_last(t->statement) : w->body, n->begin);
    const list **gathered = !t ? NULL : n->kind == CXCursor_BreakStmt ? &t->broken : &t->continued;
    if (gathered) *gathered = pendings_merge(*gathered, state, t->statement);
    w->state = NULL;
}

static void label_walk(walk *w, const node *n)
{
    const target *t = w->target;
    while (t && t->statement->kind != CXCursor_SwitchStmt) t = t->outer;
    if (t && n->kind != CXCursor_LabelStmt) w->state = pendings_merge(w->state, t->entry, t->statement);
    if (!w->state) w->state = list_new();
    statement_walk(w, node_last(n));
}

static void statement_walk(walk *w, const node *n)
{
    enum CXCursorKind kind = n->kind;
    if (n->directive) {
        directive_walk(w, n);
    } else if (kind == CXCursor_IfStmt || kind == CXCursor_ConditionalOperator) {
        branches_walk(w, n);
    } else if (node_is_loop(n)) {
        loop_walk(w, n);
    } else if (kind == CXCursor_SwitchStmt) {
        switch_walk(w, n);
    } else if (kind == CXCursor_ReturnStmt || kind == CXCursor_BreakStmt || kind == CXCursor_ContinueStmt) {
        jump_walk(w, n);
    } else if (kind == CXCursor_LabelStmt || kind == CXCursor_CaseStmt || kind == CXCursor_DefaultStmt) {
        label_walk(w, n);
    } else if (kind == CXCursor_GotoStmt || kind == CXCursor_IndirectGotoStmt) {
        w->state = NULL;
    } else {
        expression_walk(w, n);
        if (kind == CXCursor_CompoundStmt) w->state = pendings_leave(w->state, n, n->end - 1);
    }
}

void check_flow(program *p, const node *function)
{
    if (function->kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(function->cursor) ||
        tree_complaint_in(p->tree, function->begin, function->end))
        return;
    body_walk(p, node_last(function), function);
    WALK (n, function) {
        if (n->directive && n->directive->task && n != function) body_walk(p, node_last(n), node_last(n));
    }
}
