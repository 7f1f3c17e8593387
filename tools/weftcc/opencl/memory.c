/* The C library's functions that write through pointers and return nothing of use. */
#include "opencl/internal.h"

static const char *const bodies[][2] = {
    {"memset", "for (ulong i = 0; i < n; i++) to[i] = (uchar)from;"},
    {"memcpy", "for (ulong i = 0; i < n; i++) to[i] = from[i];"},
    {"memmove", "if (to < from)\n        for (ulong i = 0; i < n; i++) to[i] = from[i];\n"
                "    else\n        while (n--) to[n] = from[n];"},
};

/* Any pointer will do for bytes, so conversions to void * and char * are looked through. */
static gen_pointer *bytes_find(gen_scope *s, const node *argument, const node *size)
{
    const node *n = node_strip(argument);
    while (n->kind == CXCursor_CStyleCastExpr && type_points(node_last(n)->type))
        n = node_strip(node_last(n));
    if (node_is_unary(n, "&") && node_is_array(node_child(n, 0))) n = node_strip(node_child(n, 0));
    gen_pointer *p = gen_pointer_flatten(s, gen_pointer_of(s, type_points(n->type) ? n : argument), n);
    long bytes;
    bool is_in_row = node_integer(size, &bytes) && !p->pitches && bytes <= type_size(p->scalar);
    if (p->in_tile && !is_in_row)
        gen_refuse(argument, "a run of bytes in a tile, whose rows a device may move; write a loop");
    if (!p->space) p->space = "private";
    return p;
}

static const char *bytes_call(gen_scope *s, const node *call, const char *name)
{
    const node *size = node_last(call);
    const gen_pointer *to = bytes_find(s, node_child(call, 1), size),
                      *from = same(name, "memset") ? NULL : bytes_find(s, node_child(call, 2), size);
    if (from && !same(from->space, to->space)) name = "memcpy";
    const char *function = format("weft_%s_%s_%s", name, to->space, from ? from->space : "value"),
               *source_type = from ? format("%s const uchar *", from->space) : "int";
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++)
        if (same(name, bodies[i][0]))
            gen_unit_define(s->unit, function,
                            format("void %s(%s uchar *to, %s from, ulong n)\n{\n    %s\n}\n", function,
                                   to->space, source_type, bodies[i][1]));
    return format("%s((%s uchar *)%s, (%s)%s, %s)", function, to->space, to->text, source_type,
                  from ? from->text : gen_operand(s, node_child(call, 2)), gen_print(s, size));
}

static const char *sincos_call(gen_scope *s, const node *call)
{
    const char *type = gen_type(s->unit, node_child(call, 1)->type, call);
    const gen_pointer *sine = gen_pointer_flatten(s, gen_pointer_of(s, node_child(call, 2)), call),
                      *cosine = gen_pointer_flatten(s, gen_pointer_of(s, node_last(call)), call);
    return format("((void)(*%s = sincos((%s)%s, %s)))", sine->text, type, gen_operand(s, node_child(call, 1)),
                  cosine->text);
}

const char *gen_memory_call(gen_scope *s, const node *call)
{
    CXCursor callee = node_callee(call);
    if (clang_Cursor_isNull(callee) || call->children->len != 4 || !tree_is_library(call->tree, callee))
        return NULL;
    const char *name = cursor_name(callee);
    if (g_str_has_prefix(name, "__builtin_")) name += strlen("__builtin_");
    if (among(name, "sincos sincosf")) return sincos_call(s, call);
    if (!among(name, "memset memcpy memmove")) return NULL;
    return gen_is_discarded(call) ? bytes_call(s, call, name)
                                  : gen_refuse(call, format("a use of the result of '%s'", name));
}
