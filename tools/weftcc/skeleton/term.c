/* Reading terms, and checking their types against where they go. */
#include "skeleton/pass.h"
#include "text/token.h"

enum { LARGEST_WINDOW = 1331, LONGEST_LIGHT_LOOP = 5 };

int marker_form(const node *n, const char *marker)
{
    long form;
    n = node_strip(n);
    bool is_marker = n->kind == CXCursor_CallExpr && same(cursor_name(node_callee(n)), marker);
    return is_marker && node_child(n, 1) && node_integer(node_child(n, 1), &form) ? (int)form : -1;
}

CXType array_element(const node *n, const char *user)
{
    const list *fields = type_kind(n->type) == CXType_Record ? type_fields(n->type) : NULL;
    EACH (CXCursor, field, fields) {
        if (same(cursor_name(*field), "weft_element_")) return type_target(clang_getCursorType(*field));
    }
    if (user)
        node_error(n, "%s takes a weft_array_of(T), but '%s' is of type '%s'", user, node_text(n),
                   type_name(node_strip(n)->type));
    return (CXType){.kind = CXType_Invalid};
}

long loop_length(const node *loop)
{
    if (loop->kind != CXCursor_ForStmt) return 0;
    const node *counter = loop->children->len == 4 ? node_child(node_child(loop, 0), 0) : NULL,
               *test = node_child(loop, 1);
    const node *first = counter && counter->kind == CXCursor_VarDecl ? node_initializer(counter) : NULL;
    long length;
    bool counts = first && node_is_null(first) && node_is_binary(test, "<") &&
                  node_strip(node_child(test, 0))->variable == counter->variable &&
                  node_is_unary(node_child(loop, 2), "++");
    return counts && node_integer(node_last(test), &length) ? length : 0;
}

/* Compilers unroll the shortest loops, and then the function vectorises as any other. */
static bool function_loops(const node *function, GHashTable *seen)
{
    if (!function || !g_hash_table_add(seen, format("%zu", function->begin))) return false;
    WALK (n, function) {
        if (node_is_loop(n) && (loop_length(n) <= 0 || loop_length(n) > LONGEST_LIGHT_LOOP)) return true;
        if (n->kind == CXCursor_CallExpr && function_loops(tree_definition(n->tree, node_callee(n)), seen))
            return true;
    }
    return false;
}

const node *function_read(pass *p, const node *n)
{
    n = node_strip(n);
    CXCursor named = clang_getCursorReferenced(n->cursor);
    if (n->kind != CXCursor_DeclRefExpr || named.kind != CXCursor_FunctionDecl) {
        node_error(n, "a skeleton takes the name of a function here, and '%s' is none", node_text(n));
        return NULL;
    }
    const node *function = tree_definition(n->tree, named);
    if (!function)
        node_error(n, "'%s' is not defined in this file or its own headers; call it from a function that is",
                   node_text(n));
    p->is_heavy |= function_loops(function, table_new());
    return function;
}

CXType function_parameter(const node *function, size_t index)
{
    return clang_getCursorType(clang_Cursor_getArgument(function->cursor, (unsigned)index));
}

CXType function_result(const node *function)
{
    return clang_getResultType(clang_getCursorType(function->cursor));
}

/* An array that is named twice gets one pointer, so that compilers need not fear an overlap. */
pass_operand *operand_add(pass *p, enum weft_form_ form, enum weft_mode mode, const node *n, CXType type)
{
    EACH (pass_operand, o, form == WEFT_ELEMENT_ && node_is_pure(n) ? p->operands : NULL) {
        if (o->form != form || !same(node_key(o->node), node_key(n))) continue;
        if (o->mode != mode) o->mode = WEFT_INOUT;
        return o;
    }
    pass_operand *o =
        NEW((pass_operand){.form = form, .mode = mode, .index = p->operands->len, .node = n, .type = type});
    list_add(p->operands, o);
    return o;
}

static bool type_is_number(CXType type)
{
    return type_is_integer(type) || type_is_floating(type);
}

static bool parameter_is_indexed(const node *function, size_t index)
{
    const variable *v =
        tree_variable(function->tree, clang_Cursor_getArgument(function->cursor, (unsigned)index));
    EACH (node, reference, v->references) {
        const node *user = node_user(reference);
        if (user->kind == CXCursor_ArraySubscriptExpr || among(node_operator(user), "+ - += -= ++ --"))
            return true;
    }
    return false;
}

static void map_read(pass *p, term *t)
{
    const node *call = t->node;
    if (!(t->function = function_read(p, node_child(call, 2)))) return;
    const char *name = cursor_name(t->function->cursor);
    int count = clang_Cursor_getNumArguments(t->function->cursor), given = (int)call->children->len - 3;
    if (count != given) {
        node_error(call, "'%s' takes %d argument%s, but is given %d", name, count, count == 1 ? "" : "s",
                   given);
        return;
    }
    t->type = function_result(t->function);
    t->arguments = list_new();
    for (size_t i = 0; i < (size_t)count; i++) {
        const char *whose = format("parameter %zu of '%s'", i + 1, name);
        term *argument = term_read(p, node_child(call, i + 3), function_parameter(t->function, i), whose);
        list_add(t->arguments, argument);
        bool is_one =
            argument->form != WEFT_ALL_ && argument->form != WEFT_PART_ && argument->form != WEFT_AROUND_;
        if (is_one && type_points(argument->wanted) && parameter_is_indexed(t->function, i))
            node_error(argument->node,
                       "%s is used as an array, but gets one element; pass weft_all, weft_part or "
                       "weft_around",
                       whose);
    }
}

static void window_read(term *t, const char *whose)
{
    pass_operand *o = t->operand;
    long elements = 1;
    bool fits = (o->dimensions = type_rank(t->wanted)) >= 1 && o->dimensions <= 3;
    CXType level = t->wanted;
    for (unsigned d = o->dimensions; fits && d--; level = type_target(level)) {
        o->extents[d] = (long)clang_getArraySize(clang_getCanonicalType(level));
        fits = o->extents[d] > 0 && o->extents[d] % 2 && o->extents[d] <= LARGEST_WINDOW / elements;
        elements *= o->extents[d];
    }
    if (!fits)
        node_error(t->node,
                   "%s must be a window such as 'const %s u[3][3]': 1 to 3 odd, constant sizes, and at "
                   "most %d elements",
                   whose, type_name(t->type), LARGEST_WINDOW);
}

static void index_read(pass *p, term *t)
{
    p->is_local |= t->form == WEFT_LOCAL_INDEX_;
    if (!node_integer(node_child(t->node, 2), &t->dimension) || t->dimension < 0 || t->dimension > 2)
        node_error(t->node, "the dimension of an index is one of the constants 0, 1 and 2");
    p->dimensions = MAX(p->dimensions, t->dimension + 1);
}

/* The type that the term itself must have. */
static CXType term_expected(const term *t)
{
    if (!type_points(t->wanted)) return t->wanted;
    return t->form == WEFT_AROUND_ ? type_element(type_target(t->wanted)) : type_target(t->wanted);
}

static void operand_read(pass *p, term *t, const char *whose)
{
    bool is_bare = t->form == WEFT_ELEMENT_, is_pointer = type_points(t->wanted);
    bool writes = is_pointer && !type_is_const(term_expected(t)) && t->form != WEFT_AROUND_;
    const node *n = is_bare ? t->node : node_child(t->node, 2);
    bool is_shifted_part = t->form == WEFT_PART_ && marker_form(n, "weft_term_") == WEFT_SHIFTED_;
    if (is_shifted_part) n = node_child(node_strip(n), 2);
    t->type = t->form == WEFT_RESULT_ ? type_target(n->type) : array_element(n, "this term");
    t->operand = operand_add(p, t->form, writes ? WEFT_INOUT : WEFT_IN, n, t->type);
    t->operand->is_shifted = is_shifted_part || t->form == WEFT_SHIFTED_;
    if (writes && !is_bare)
        node_error(n, "'%s' can only be read here, so %s must point to const", node_text(n), whose);
    if (t->form == WEFT_AROUND_) window_read(t, whose);
    if ((t->form == WEFT_ALL_ || t->form == WEFT_PART_) && !is_pointer)
        node_error(n, "%s is of type '%s', but many elements need a 'const %s *'", whose,
                   type_name(t->wanted), type_name(t->type));
}

static void value_read(pass *p, term *t)
{
    t->type = t->node->type;
    if (type_points(t->type))
        node_error(t->node,
                   "a skeleton cannot take the pointer '%s'; use weft_all of an array, or weft_result of a "
                   "variable",
                   node_text(t->node));
    if (type_is_number(t->type) && type_is_number(term_expected(t))) t->type = term_expected(t);
    t->operand = operand_add(p, WEFT_VALUE_, WEFT_IN, t->node, t->type);
}

term *term_read(pass *p, const node *n, CXType wanted, const char *whose)
{
    n = node_strip(n);
    unsigned errors = n->tree->source->errors;
    int form = marker_form(n, "weft_term_");
    if (form < 0) form = array_element(n, NULL).kind == CXType_Invalid ? WEFT_VALUE_ : WEFT_ELEMENT_;
    term *t = NEW((term){.form = form, .node = n, .wanted = wanted});
    if (form < WEFT_MAP_) {
        node_error(n, "weft_by_row, weft_by_column and weft_running can only be the target of a fold");
    } else if (form == WEFT_MAP_) {
        map_read(p, t);
    } else if (form < WEFT_VALUE_) {
        if (form != WEFT_POSITION_) index_read(p, t);
        t->type = term_expected(t);
        if (!type_is_number(t->type))
            node_error(n, "%s is of type '%s', but gets an index", whose, type_name(wanted));
    } else if (form == WEFT_VALUE_) {
        value_read(p, t);
    } else {
        operand_read(p, t, whose);
    }
    if (errors == n->tree->source->errors && wanted.kind != CXType_Invalid &&
        !type_equal(t->type, term_expected(t)))
        node_error(n, "%s is of type '%s', but %s '%s'", whose, type_name(wanted),
                   t->function ? format("'%s' returns", cursor_name(t->function->cursor))
                               : format("'%s' gives", node_text(t->operand->node)),
                   type_name(t->type));
    return t;
}
