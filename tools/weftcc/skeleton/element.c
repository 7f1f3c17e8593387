/* What a pass does with one element. */
#include "model/spelling.h"
#include "skeleton/code.h"

enum { MOST_LEAVES = 8 };

const char *code_type(const coder *c, CXType type)
{
    if (c->unit) return gen_type(c->unit, type, c->pass->call);
    const char *name = spelling_declare(type, "", NULL);
    if (!name)
        node_error(c->pass->call, "a skeleton cannot use the local type '%s'; declare it at file scope",
                   type_name(type));
    return !name ? "int" : type_is_const(type) ? format("__typeof__((void)0, *(%s *)0)", name) : name;
}

static const char *element_at(const pass_operand *o, long x, long y, long z)
{
    const char *along[3];
    const long offsets[] = {x, y, z};
    for (int d = 0; d < 3; d++)
        along[d] = format(offsets[d] ? "(weft_%c + %ld)" : "weft_%c", "xyz"[d], offsets[d]);
    return format("weft_a%1$zu[%2$s * weft_plane%1$zu + %3$s * weft_ld%1$zu + %4$s]", o->index, along[2],
                  along[1], along[0]);
}

const char *code_element(const pass_operand *o)
{
    return element_at(o, 0, 0, 0);
}

static const char *index_print(long d, const char *start)
{
    return format("(weft_frame.%s[%ld] + weft_%c)", start, d, "xyz"[d]);
}

static const char *temporary_add(coder *c, GString *out, CXType type, const char *sizes, const char *value)
{
    const char *name = format("weft_t%u", c->temporaries++);
    text_add(out, "%s %s%s = %s;\n", code_type(c, type), name, sizes, value);
    return name;
}

/* A copy, of which the compiler keeps only the loads that the function uses. A device's pointers are flat. */
static const char *window_print(coder *c, GString *out, const pass_operand *o)
{
    GString *sizes = text_new(), *values = text_new();
    for (unsigned d = o->dimensions; d--;) text_add(sizes, "[%ld]", o->extents[d]);
    for (long z = 0; z < MAX(1, o->extents[2]); z++)
        for (long y = 0; y < MAX(1, o->extents[1]); y++)
            for (long x = 0; x < o->extents[0]; x++) text_add(values, "\n    %s,", element_at(o, x, y, z));
    return temporary_add(c, out, o->type, c->unit ? "[]" : sizes->str, format("{%s\n}", values->str));
}

static const char *term_print(coder *c, GString *out, const term *t);

/* Returns the text, and notes what the device's copy of the function must be made for. */
static const char *argument_print(coder *c, GString *out, const term *t, list *arguments)
{
    gen_argument *argument = NEW((gen_argument){0});
    list_add(arguments, argument);
    const char *text = term_print(c, out, t);
    if (!type_points(t->wanted)) return text;
    bool is_private = t->form <= WEFT_RESULT_ || t->form == WEFT_AROUND_;
    bool is_shared = t->form >= WEFT_VALUE_ && type_is_const(type_target(t->wanted));
    if (t->form != WEFT_MAP_ && t->form <= WEFT_RESULT_ && !is_shared)
        text = temporary_add(c, out, t->type, "", text);
    if (t->form != WEFT_ALL_ && t->form != WEFT_PART_ && t->form != WEFT_AROUND_)
        text = format("(&%s)", text);
    if (!c->unit) return text;
    argument->pointer = gen_pointer_native(text, is_private ? "private" : "global", t->wanted);
    return gen_pointer_argument(gen_scope_new(c->unit, t->node), argument->pointer, t->node);
}

static const char *call_print(const coder *c, const node *function, const list *arguments, const char *texts)
{
    return format("%s(%s)",
                  c->unit ? gen_function(c->unit, function, arguments, c->pass->call)
                          : cursor_name(function->cursor),
                  texts);
}

static const char *map_print(coder *c, GString *out, const term *t)
{
    list *arguments = list_new(), *texts = list_new();
    EACH (term, argument, t->arguments) list_add(texts, argument_print(c, out, argument, arguments));
    const char *call = call_print(c, t->function, arguments, list_join(texts, ", "));
    if (t->wanted.kind != CXType_Invalid) return temporary_add(c, out, t->type, "", call);
    text_add(out, "%s;\n", call);
    return "";
}

static const char *term_print(coder *c, GString *out, const term *t)
{
    switch (t->form) {
    case WEFT_MAP_:
        return map_print(c, out, t);
    case WEFT_INDEX_:
    case WEFT_LOCAL_INDEX_:
        return format("(%s)%s", code_type(c, t->type),
                      index_print(t->dimension, t->form == WEFT_INDEX_ ? "origin" : "offset"));
    case WEFT_POSITION_:
        return format("(%s)((%s * weft_frame.whole[1] + %s) * weft_frame.whole[0] + %s)",
                      code_type(c, t->type), index_print(2, "origin"), index_print(1, "origin"),
                      index_print(0, "origin"));
    case WEFT_DOWN_:
    case WEFT_ACROSS_:
        return format("weft_a%zu[%s]", t->operand->index, index_print(t->form == WEFT_DOWN_, "origin"));
    case WEFT_AROUND_:
        return window_print(c, out, t->operand);
    case WEFT_ELEMENT_:
    case WEFT_SHIFTED_:
        return code_element(t->operand);
    default:
        return format("weft_a%zu", t->operand->index);
    }
}

const char *code_evaluate(coder *c, GString *out)
{
    c->temporaries = 0;
    return term_print(c, out, c->pass->term);
}

static const char *combine_call(const coder *c, const char *left, const char *right)
{
    const node *function = c->pass->combine;
    list *arguments = list_new();
    for (size_t i = 0; i < 2; i++) {
        const gen_pointer *p = c->pass->combines_in_place
                                   ? gen_pointer_native("", "private", function_parameter(function, i))
                                   : NULL;
        list_add(arguments, NEW((gen_argument){.pointer = p}));
    }
    return call_print(c, function, arguments, format("%s, %s", left, right));
}

/* For a function that combines in place, the same by value. */
static const char *copies_combine(const coder *c, const char *left, const char *right)
{
    const char *type = code_type(c, c->pass->type), *call = combine_call(c, "&weft_i", "&weft_f");
    if (!c->unit) return format("({ %s weft_i = %s, weft_f = %s; %s; weft_i; })", type, left, right, call);
    gen_unit_define(c->unit, "weft_combine",
                    format("static inline %1$s weft_combine(%1$s weft_i, %1$s weft_f)\n{\n    %2$s;\n    "
                           "return weft_i;\n}\n",
                           type, call));
    return format("weft_combine(%s, %s)", left, right);
}

const char *code_combine(const coder *c, const char *left, const char *right)
{
    const pass *p = c->pass;
    const reducer *r = pass_reducer(p);
    if (r && c->unit) gen_unit_define_reducer(c->unit, r, p->type);
    if (r) return reducer_combine(r, p->type, left, right);
    return (p->combines_in_place ? copies_combine : combine_call)(c, left, right);
}

const char *code_accumulate(const coder *c, const char *into, const char *value, bool is_private)
{
    if (!c->pass->combines_in_place) return format("%s = %s;\n", into, code_combine(c, into, value));
    if (is_private) return format("%s;\n", combine_call(c, format("&%s", into), format("&%s", value)));
    return format("const %s weft_own = %s;\n%s", code_type(c, c->pass->type), value,
                  code_accumulate(c, into, "weft_own", true));
}

list *code_leaves(const coder *c)
{
    CXType type = clang_getCanonicalType(c->pass->type);
    list *leaves = list_new();
    if (type.kind != CXType_Record) {
        list_add(leaves, NEW((leaf){"", c->pass->type}));
        return leaves;
    }
    const list *fields = type_fields(type);
    EACH (CXCursor, field, fields) {
        CXType member = clang_getCursorType(*field);
        if (!type_is_integer(member) && !type_is_floating(member)) return NULL;
        list_add(leaves, NEW((leaf){format(c->unit ? ".%s_" : ".%s", cursor_name(*field)), member}));
    }
    return clang_getTypeDeclaration(type).kind == CXCursor_StructDecl && leaves->len <= MOST_LEAVES ? leaves
                                                                                                    : NULL;
}
