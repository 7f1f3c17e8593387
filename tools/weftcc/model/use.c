#include "model/use.h"

#include "model/atomic.h"
#include "text/token.h"

enum { MOST_SUMMARISED_USES = 200, LONGEST_SUMMARISED_PLACE = 12, DEEPEST_CALL = 64 };

typedef struct summary {
    list *parameters, *uses;
} summary;

const char *use_text(const use *u)
{
    return u->text ? u->text : g_strdelimit(format("%s", node_text(node_strip(u->node))), "\n", ' ');
}

task *call_task(const program *p, const node *call)
{
    CXCursor callee = node_callee(call);
    return clang_Cursor_isNull(callee) ? NULL : g_hash_table_lookup(p->functions, cursor_name(callee));
}

static void use_add(list *uses, use u)
{
    if (u.place) list_add(uses, NEW(u));
}

static const char *use_key(const use *u)
{
    GString *key = text_new();
    text_add(key, "%zu %d%d%d%d%d", u->place->variable->offset, u->writes, u->may_write, u->is_unseen,
             u->is_by_task, u->may_collide);
    EACH (step, s, u->place->steps) text_add(key, " %s", s->member ? s->member : s->first == 0 ? "0" : "*");
    return key->str;
}

/* What a caller can see of a function's uses. A recursive call finds it empty. */
static const summary *summary_of(program *p, const node *function)
{
    static unsigned depth;
    const char *name = cursor_name(function->cursor);
    summary *s = g_hash_table_lookup(p->summaries, name);
    if (s) return s;
    s = NEW((summary){list_new(), list_new()});
    g_hash_table_insert(p->summaries, (char *)name, s);
    for (int i = 0; i < clang_Cursor_getNumArguments(function->cursor); i++)
        list_add(s->parameters,
                 tree_variable(p->tree, clang_Cursor_getArgument(function->cursor, (unsigned)i)));

    depth++;
    list *all =
        depth < DEEPEST_CALL ? uses_collect(p, node_last(function), (aliasing){function, true, 0}) : NULL;
    depth--;
    GHashTable *seen = table_new();
    EACH (use, u, all) {
        const variable *v = u->place->variable;
        bool is_visible = v->is_static
                              ? !v->is_local && !(type_is_const(v->type) && !place_pointers(u->place))
                              : v->is_parameter && place_pointers(u->place);
        if (is_visible && u->place->steps->len <= LONGEST_SUMMARISED_PLACE &&
            s->uses->len < MOST_SUMMARISED_USES && g_hash_table_add(seen, (char *)use_key(u)))
            list_add(s->uses, u);
    }
    return s;
}

static const char *argument_text(const list *parameters, const place *inner, const node *call)
{
    guint position;
    if (!g_ptr_array_find((list *)parameters, inner->variable, &position) || !node_child(call, position + 1))
        return inner->variable->name;
    return use_text(&(use){.node = node_child(call, position + 1)});
}

static void sections_add(list *uses, const task *t, const node *call, aliasing aliases)
{
    EACH (section, s, t->sections) {
        if (s->mode == MODE_SCRATCH) continue;
        use u = {.node = call ? call : s->base,
                 .type = s->scalar,
                 .writes = s->mode != MODE_IN,
                 .is_by_task = true};
        u.place = call ? place_seen_by_caller(s->place, t->variables, call, aliases)
                       : place_resolve(s->place, aliases);
        u.text = call ? argument_text(t->variables, s->place, call) : s->operand->text;
        use_add(uses, u);
    }
}

static void pointer_add(list *uses, const node *pointer, use u, aliasing aliases)
{
    if (!type_points(pointer->type)) return;
    u.node = pointer;
    u.type = type_points(node_strip(pointer)->type) ? type_target(node_strip(pointer)->type) : pointer->type;
    u.place = place_behind(pointer, aliases);
    if (type_is_const(type_target(pointer->type))) u.writes = u.may_write = false;
    use_add(uses, u);
}

static void call_add(list *uses, program *p, const node *call, aliasing aliases)
{
    CXCursor callee = node_callee(call);
    const char *name = cursor_name(callee);
    const task *t = call_task(p, call);
    const node *definition = *name && !t ? tree_definition(p->tree, callee) : NULL;
    if (t) {
        sections_add(uses, t, call, aliases);
    } else if (definition && !g_str_has_prefix(name, "weft_")) {
        const summary *s = summary_of(p, definition);
        EACH (use, inner, s->uses) {
            use u = *inner;
            u.node = call;
            u.text = argument_text(s->parameters, inner->place, call);
            u.is_by_callee |= inner->place->variable->is_static;
            u.place = place_seen_by_caller(inner->place, s->parameters, call, aliases);
            use_add(uses, u);
        }
    } else {
        bool is_weft = g_str_has_prefix(name, "weft_");
        bool is_library = tree_is_library(p->tree, callee);
        int declared = clang_getNumArgTypes(clang_getCursorType(callee));
        EACH (node, argument, call->children) {
            bool is_variadic = (int)INDEX(argument) > declared && !strstr(name, "scanf");
            use u = {.writes = is_library && !is_variadic,
                     .may_write = !is_library && !is_weft,
                     .is_unseen = !is_library};
            if (INDEX(argument)) pointer_add(uses, argument, u, aliases);
        }
    }
}

/* Clang makes calls of some of these, and expressions of their own kind of the others. */
static bool node_is_atomic_operation(const node *n)
{
    const char *text = n->tree->source->text + n->begin;
    bool has_arguments =
        n->kind == CXCursor_CallExpr || (n->kind == CXCursor_UnexposedExpr && node_child(n, 1));
    return has_arguments && *text == '_' &&
           (!strncmp(text, "__atomic_", strlen("__atomic_")) ||
            !strncmp(text, "__sync_", strlen("__sync_")) ||
            !strncmp(text, "__c11_atomic_", strlen("__c11_atomic_")));
}

static void atomic_add(list *uses, const node *n, aliasing aliases)
{
    const node *object = node_child(n, n->kind == CXCursor_CallExpr);
    bool loads = strstr(token_text(token_read(n->tree->source->text + n->begin)), "load");
    if (object) pointer_add(uses, object, (use){.writes = !loads, .is_atomic = true}, aliases);
}

static bool node_is_access(const node *n)
{
    node *index;
    if (!(n->kind == CXCursor_DeclRefExpr && n->variable) && n->kind != CXCursor_MemberRefExpr &&
        !node_indexed(n, &index))
        return false;
    const node *user = node_user(n);
    if (node_is_array(n) || node_is_unary(user, "&")) return false;
    return !user || user->kind != CXCursor_MemberRefExpr || type_points(n->type);
}

/* A pointer that goes where places cannot follow it. */
static bool node_escapes(const node *n)
{
    const node *user = n->parent;
    if (!user || !type_points(n->type) || !clang_isExpression(n->kind)) return false;
    if (user->kind == CXCursor_InitListExpr || user->kind == CXCursor_ReturnStmt) return true;
    if (user->kind == CXCursor_ConditionalOperator) return n == node_last(user);
    if (user->kind == CXCursor_UnexposedExpr && user->parent && user->parent->kind == CXCursor_InitListExpr)
        return n == node_last(user) && !node_is_implicit_cast(user);
    const place *target = node_is_binary(user, "=") && n == node_last(user)
                              ? place_of(node_child(user, 0), (aliasing){0})
                              : NULL;
    return target && !place_pointers(target);
}

void uses_add(list *uses, program *p, const node *n, aliasing aliases)
{
    if (n->directive && n->directive->task) sections_add(uses, n->directive->task, NULL, aliases);
    if (!clang_isExpression(n->kind)) return;
    if (node_is_atomic_operation(n))
        atomic_add(uses, n, aliases);
    else if (n->kind == CXCursor_CallExpr)
        call_add(uses, p, n, aliases);
    if (node_escapes(n)) pointer_add(uses, n, (use){.is_unseen = true}, aliases);
    if (!node_is_access(n)) return;
    const atomic_statement *a = atomic_of_target(n);
    use_add(uses, (use){.node = n,
                        .place = place_of(n, aliases),
                        .type = n->type,
                        .writes = node_assignment(n),
                        .is_atomic = a && !a->pragma,
                        .may_collide = a != NULL});
}

/* Whether a statement task within `code` takes the memory off the hands of the code around it. */
static bool use_is_left_to_inner_task(const use *u, const node *code)
{
    const variable *v = u->place->variable;
    for (const task *t = task_around(u->node); t && node_holds(code, t->directive->begin); t = t->outer) {
        if (task_shares(t, v) && (v->is_static || place_pointers(u->place))) return true;
        EACH (section, s, t->sections) {
            if (s->mode == MODE_SCRATCH && places_nest(s->place, u->place)) return true;
        }
    }
    return false;
}

list *uses_collect(program *p, const node *code, aliasing aliases)
{
    list *uses = list_new();
    for (const node *n = code; n; n = node_only_gives_type(n) ? node_after(n, code) : node_next(n, code))
        if (!node_only_gives_type(n)) uses_add(uses, p, n, aliases);
    list *kept = list_new();
    EACH (use, u, uses) {
        if (!use_is_left_to_inner_task(u, code)) list_add(kept, u);
    }
    return kept;
}
