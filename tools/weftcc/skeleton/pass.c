#include "skeleton/pass.h"

#include "model/task.h"
#include "text/token.h"

const char *pass_name(const pass *p)
{
    static const char *const names[] = {"weft_set",     "weft_each",    "weft_fold",   "weft_sum",
                                        "weft_product", "weft_minimum", "weft_maximum"};
    return p->form == WEFT_FOLD_ && p->shape == WEFT_RUNNING_ ? "weft_scan" : names[p->form];
}

const reducer *pass_reducer(const pass *p)
{
    static const char *const spellings[] = {
        [WEFT_SUM_] = "+", [WEFT_PRODUCT_] = "*", [WEFT_MINIMUM_] = "min", [WEFT_MAXIMUM_] = "max"};
    return reducer_find(spellings[p->form]);
}

static const pass_operand *target_read(pass *p, const node *n)
{
    int form = marker_form(n, "weft_term_");
    if (form >= WEFT_BY_ROW_ && form <= WEFT_RUNNING_) {
        p->shape = form;
        n = node_child(n, 2);
        return operand_add(p, form == WEFT_RUNNING_ ? WEFT_ELEMENT_ : form, WEFT_OUT, n,
                           array_element(n, "a target"));
    }
    p->shape = WEFT_TOTAL_;
    if (form >= 0 || !type_points(n->type) || type_is_const(type_target(n->type)))
        node_error(
            n, "the target of %s is the address of a variable, weft_by_row, weft_by_column or weft_running",
            pass_name(p));
    return operand_add(p, WEFT_TOTAL_, WEFT_OUT, n, type_target(n->type));
}

static bool combine_fits(const pass *p, const node *f)
{
    if (clang_Cursor_getNumArguments(f->cursor) != 2) return false;
    CXType left = function_parameter(f, 0), right = function_parameter(f, 1);
    if (!p->combines_in_place)
        return type_equal(function_result(f), p->type) && type_equal(left, p->type) &&
               type_equal(right, p->type);
    return type_points(left) && type_equal(left, right) && type_equal(type_target(left), p->type) &&
           type_is_const(type_target(right));
}

static void combine_read(pass *p, const node *n)
{
    const node *f = p->combine = function_read(p, n);
    p->combines_in_place = f && type_kind(function_result(f)) == CXType_Void;
    if (f && !combine_fits(p, f))
        node_error(n, "the target needs '%1$s %2$s(%1$s, %1$s)' or 'void %2$s(%1$s *, const %1$s *)'",
                   type_name(p->type), node_text(n));
    if (term_read(p, n->sibling, p->type, "the identity")->form != WEFT_VALUE_)
        node_error(n, "the identity of a fold is a plain value");
}

static void fold_read(pass *p)
{
    p->type = target_read(p, node_strip(node_child(p->call, 2)))->type;
    if (p->form == WEFT_FOLD_) {
        combine_read(p, node_child(p->call, 3));
        return;
    }
    operand_add(p, WEFT_VALUE_, WEFT_IN, NULL, p->type);
    if (!type_is_integer(p->type) && !type_is_floating(p->type))
        node_error(p->call, "%s takes numbers; for '%s', use weft_fold", pass_name(p), type_name(p->type));
}

static void operands_check(const pass *p)
{
    unsigned forms = 0, in_pieces = 0;
    EACH (pass_operand, o, p->operands) {
        forms |= 1U << o->form;
        in_pieces += o->form >= WEFT_PART_;
    }
    bool has_pairs = (forms >> WEFT_DOWN_ & 1) && (forms >> WEFT_ACROSS_ & 1) && !in_pieces && !p->is_local;
    if (!(forms >> WEFT_ELEMENT_) && !has_pairs)
        node_error(p->call, "%s has no array whose elements it could go through", pass_name(p));
    if (p->operands->len > WEFT_MOST_OPERANDS_ || in_pieces > WEFT_MOST_IN_PIECES_)
        node_error(p->call,
                   "a skeleton takes at most %d arrays and values, and goes through at most %d arrays",
                   WEFT_MOST_OPERANDS_, WEFT_MOST_IN_PIECES_);
}

static bool node_may_wait(const node *n)
{
    if (n->kind != CXCursor_CallExpr || tree_is_library(n->tree, node_callee(n))) return false;
    return !among(cursor_name(node_callee(n)), "weft_skeleton_ weft_term_ weft_array_destroy weft_rank");
}

/* Follows the statements after the fold in its block, until one might wait. */
static void total_check(const pass *p)
{
    const node *address = ((pass_operand *)list_at(p->operands, 0))->node, *statement = p->call;
    const variable *total = node_is_unary(address, "&") ? node_strip(node_child(address, 0))->variable : NULL;
    if (!total || p->call->parent->kind != CXCursor_CompoundStmt) return;
    size_t end = SIZE_MAX;
    while ((statement = statement->sibling)) {
        WALK (n, statement) {
            if (n->begin >= end || n->directive) return;
            if (node_may_wait(n)) end = MIN(end, n->end);
            if (n->variable != total || node_is_unary(node_user(n), "&") ||
                node_user(n)->kind == CXCursor_UnaryExpr)
                continue;
            const node *user = node_user(n);
            if (user->kind == CXCursor_MemberRefExpr && node_is_unary(node_user(user), "&")) continue;
            node_warning(
                n,
                "'%s' is used before a wait, so %s may not have set it yet; call weft_wait(), or give "
                "a skeleton weft_result(%s)",
                total->name, pass_name(p), total->name);
            return;
        }
    }
}

static pass *pass_read(const node *call, enum weft_form_ form)
{
    pass *p = NEW((pass){.call = call, .form = form, .shape = WEFT_EACH_, .operands = list_new()});
    unsigned given = call->children->len - 2, wanted = form == WEFT_EACH_ ? 1 : form == WEFT_FOLD_ ? 4 : 2;
    if (task_around(call)) node_error(call, "a skeleton cannot be called inside a task");
    if (given != wanted) {
        node_error(call, "%s takes %s", pass_name(p),
                   form == WEFT_FOLD_ ? "a target, a function, its identity and one term"
                                      : "a target and one term; weft_map makes one of a function");
        return p;
    }
    const node *target = node_child(call, 2);
    if (form == WEFT_SET_)
        p->type = operand_add(p, WEFT_ELEMENT_, WEFT_OUT, target, array_element(target, "weft_set"))->type;
    else if (form != WEFT_EACH_)
        fold_read(p);
    p->term = term_read(p, node_last(call), p->type, "the target");
    operands_check(p);
    if (p->shape == WEFT_TOTAL_) total_check(p);
    return p;
}

static bool term_is_inside(const node *n)
{
    const node *user = node_user(n);
    return user && (marker_form(user, "weft_term_") >= 0 || marker_form(user, "weft_skeleton_") >= 0);
}

/* Returns the number of skeletons. */
static unsigned function_scan(const node *function, list *passes)
{
    unsigned count = 0;
    WALK (n, function) {
        if (n->kind != CXCursor_CallExpr) continue;
        int form = marker_form(n, "weft_skeleton_");
        if (form >= 0) list_add(passes, pass_read(n, form));
        count += form >= 0;
        if (marker_form(n, "weft_term_") >= 0 && !term_is_inside(n))
            node_error(
                n, "a term does nothing by itself; write it inside a skeleton such as weft_set or weft_sum");
    }
    return count;
}

/* Clang drops a statement that it cannot read, so the tokens say how many there should be. */
static void declaration_scan(tree *t, declaration *d, list *passes)
{
    const char *text = t->source->text;
    unsigned skeletons = 0, terms = 0;
    for (token word = token_read(text + d->begin); word.begin < text + d->end; word = token_read(word.end)) {
        skeletons += token_is(word, "weft_skeleton_");
        terms += token_is(word, "weft_term_");
    }
    if (!skeletons && !terms) return;
    const complaint *c = tree_complaint_in(t, d->begin, d->end);
    if (c)
        source_report(t->source, c->offset, true, format("weftcc cannot read this function: %s", c->message));
    else if (function_scan(tree_node(t, d), passes) != skeletons)
        source_report(t->source, d->begin, true, "weftcc cannot read a skeleton in this function");
}

list *passes_read(tree *t)
{
    list *passes = list_new();
    if (!strstr(t->source->text, "weft_skeleton_")) return passes;
    EACH (declaration, d, t->declarations) {
        if (clang_isCursorDefinition(d->cursor)) declaration_scan(t, d, passes);
    }
    return passes;
}
