#include "check/check.h"

#include "text/token.h"

const char *jump_name(const node *jump)
{
    return token_text(token_read(jump->tree->source->text + jump->begin));
}

static const node *jump_partner(const node *n)
{
    bool to_switch = n->kind != CXCursor_ContinueStmt;
    bool to_loop = n->kind == CXCursor_ContinueStmt || n->kind == CXCursor_BreakStmt;
    while (n->parent && !(to_loop && node_is_loop(n)) && !(to_switch && n->kind == CXCursor_SwitchStmt))
        n = n->parent;
    return n;
}

static bool jump_leaves(const node *n, const node *region, bool continues)
{
    switch (n->kind) {
    case CXCursor_ReturnStmt:
    case CXCursor_IndirectGotoStmt:
        return true;
    case CXCursor_ContinueStmt:
        return !continues && !node_holds(region, jump_partner(n)->begin);
    case CXCursor_BreakStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        return !node_holds(region, jump_partner(n)->begin);
    case CXCursor_CallExpr:
        return among(cursor_name(node_callee(n)), "longjmp _longjmp siglongjmp pthread_exit thrd_exit");
    default:
        return false;
    }
}

const node *jump_crossing(const node *region, bool continues)
{
    bool has_goto = false;
    WALK (n, region) {
        if (jump_leaves(n, region, continues)) return n;
        has_goto |= n->kind == CXCursor_LabelRef || n->kind == CXCursor_LabelStmt;
    }
    const node *function = has_goto ? node_root(region) : NULL;
    WALK (n, function) {
        if (n->kind == CXCursor_LabelRef &&
            node_holds(region, n->begin) !=
                node_holds(region, cursor_offset(clang_getCursorReferenced(n->cursor))))
            return n->parent;
    }
    return NULL;
}
