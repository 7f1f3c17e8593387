/* Calls: the C library's functions become OpenCL's, and the user's are carried along. OpenCL C 1.2 has no
 * generic pointers, so a function gets a copy for each mix of address spaces that it is called with. */
#include "opencl/internal.h"

#include <math.h>

enum { DEEPEST_CALL = 200 };

static const char same_names[] =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs "
    "fdim "
    "floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma log log10 log1p log2 logb modf nextafter pow "
    "remainder remquo rint round sin sinh sqrt tan tanh tgamma trunc isfinite isgreater isgreaterequal isinf "
    "isless islessequal islessgreater isnan isnormal isunordered signbit abs";

static const char *const other_names[][2] = {
    {"nearbyint lrint llrint", "rint"},
    {"lround llround", "round"},
    {"scalbn", "ldexp"},
    {"labs llabs", "abs"},
    {"popcount popcountl popcountll", "popcount"},
    {"clz clzl clzll", "clz"},
};

static const char *library_name(const char *name)
{
    if (among(name, same_names)) return name;
    for (size_t i = 0; i < G_N_ELEMENTS(other_names); i++)
        if (among(name, other_names[i][0])) return other_names[i][1];
    return g_str_has_suffix(name, "f") ? library_name(format("%.*s", (int)strlen(name) - 1, name)) : NULL;
}

/* OpenCL overloads on types that C converts, and sometimes returns another. */
static const char *library_call(gen_scope *s, const node *call, const char *name)
{
    /* These names are the compiler's only with its prefix. */
    if (among(name, "expect isinf_sign inf inff huge_val huge_valf absf") ||
        g_str_has_prefix(name, "popcount") || g_str_has_prefix(name, "clz"))
        return NULL;
    if (g_str_has_prefix(name, "__builtin_")) name += strlen("__builtin_");
    if (same(name, "expect")) {
        const char *value = format("(long)%s", gen_operand(s, node_child(call, 1)));
        return node_is_pure(node_last(call)) ? format("(%s)", value)
                                             : format("(%s, %s)", gen_operand(s, node_last(call)), value);
    }
    const char *device_name = library_name(name);
    if (same(name, "isinf_sign")) {
        const char *type = gen_type(s->unit, node_last(call)->type, call);
        device_name = format("weft_infinity_sign_%s", type);
        gen_unit_define(
            s->unit, device_name,
            format("int %s(%s x)\n{\n    return isinf(x) ? x < 0 ? -1 : 1 : 0;\n}\n", device_name, type));
    }
    /* What C and OpenCL give for 0 and NaN is each library's choice. */
    if (same(device_name, "ilogb")) {
        const char *type = gen_type(s->unit, node_last(call)->type, call);
        device_name = format("weft_exponent_%s", type);
        gen_unit_define(s->unit, device_name,
                        format("int %s(%s x)\n{\n    return x == 0 ? %ldL : isnan(x) ? %ldL : ilogb(x);\n}\n",
                               device_name, type, (long)FP_ILOGB0, (long)FP_ILOGBNAN));
    }
    const char *folded =
        !device_name && among(name, "inf inff huge_val huge_valf nan nanf") ? gen_fold(s->unit, call) : NULL;
    if (!device_name) return folded;
    if (same(name, "sqrtf")) {
        gen_unit_need(s->unit, "float-division");
        return format("((float)sqrt((WEFT_QUOTIENT)(float)%s))", gen_operand(s, node_last(call)));
    }

    list *arguments = list_new();
    EACH (node, argument, call->children) {
        if (!INDEX(argument)) continue;
        bool is_exact =
            type_points(argument->type) ||
            (type_is_floating(argument->type) && type_equal(argument->type, node_strip(argument)->type));
        list_add(arguments, is_exact ? gen_print(s, argument)
                                     : format("(%s)%s", gen_type(s->unit, argument->type, call),
                                              gen_operand(s, argument)));
    }
    const char *text = format("%s(%s)", device_name, list_join(arguments, ", "));
    return type_is_integer(call->type) ? format("((%s)%s)", gen_type(s->unit, call->type, call), text) : text;
}

static bool stride_is_fixed(const char *stride)
{
    return g_ascii_isdigit(*stride);
}

const char *gen_pointer_argument(gen_scope *s, const gen_pointer *p, const node *at)
{
    GString *text = text_new();
    g_string_append(text, gen_pointer_flatten(s, p, at)->text);
    EACH (char, stride, p->strides) {
        if (!stride_is_fixed(stride)) text_add(text, ", %s", stride);
    }
    return text->str;
}

static const char *pointer_parameter(gen_scope *s, const variable *v, const gen_pointer *argument,
                                     const node *at)
{
    const char *name = gen_scope_declare(s, v);
    gen_pointer *p = gen_pointer_stored(argument, name);
    GString *text = text_new();
    text_add(text, "%s %s *%s", p->space, gen_type(s->unit, type_element(type_target(v->type)), at), name);
    p->scalar = type_element(type_target(v->type));
    p->is_native = false;
    p->choices = NULL;
    p->owner = NULL;
    p->strides = list_new();
    EACH (char, stride, argument->strides) {
        list_add(p->strides, stride_is_fixed(stride) ? stride : format("%sstride%zu", name, INDEX(stride)));
        if (!stride_is_fixed(stride)) text_add(text, ", long %s", (char *)list_last(p->strides));
    }
    gen_bind_pointer(s, variable_key(v), p);
    return text->str;
}

static const char *function_key(const node *definition, const list *arguments)
{
    GString *key = text_new();
    text_add(key, "function %zu", definition->begin);
    EACH (gen_argument, argument, arguments) {
        const gen_pointer *p = argument->pointer;
        text_add(key, " %d", argument->is_short);
        if (!p) continue;
        text_add(key, " %s %d %u %ld", p->space ? p->space : "private", p->in_tile, p->pitches,
                 p->row_length);
        EACH (char, stride, p->strides) text_add(key, " %s", stride_is_fixed(stride) ? stride : "*");
    }
    return key->str;
}

const char *gen_function(gen_unit *u, const node *definition, const list *arguments, const node *at)
{
    const char *key = function_key(definition, arguments), *name = g_hash_table_lookup(u->names, key);
    const char *own_name = cursor_name(definition->cursor);
    if (g_ptr_array_find(u->callers, definition, NULL))
        return gen_refuse(at, format("recursion, as in '%s'", own_name));
    if (name) return name;
    if (u->callers->len == DEEPEST_CALL)
        return gen_refuse(at, format("calls that nest more than %d deep", DEEPEST_CALL));
    CXType type = clang_getCursorType(definition->cursor);
    int count = clang_Cursor_getNumArguments(definition->cursor);
    if (count != (int)arguments->len || (count && clang_isFunctionTypeVariadic(type)))
        return gen_refuse(at, "a variable number of arguments");
    const complaint *c = tree_complaint_in(u->tree, definition->begin, definition->end);
    if (c) return gen_refuse(at, format("'%s', which weftcc cannot read: %s", own_name, c->message));

    name = gen_unit_name(u, key, own_name);
    gen_scope *s = gen_scope_new(u, definition);
    list *parameters = list_new();
    EACH (gen_argument, argument, arguments) {
        const variable *v =
            tree_variable(u->tree, clang_Cursor_getArgument(definition->cursor, (unsigned)INDEX(argument)));
        if (argument->is_short) list_add(s->short_parameters, v);
        list_add(parameters, argument->pointer
                                 ? pointer_parameter(s, v, argument->pointer, at)
                                 : gen_declare(u, v->type, gen_scope_declare(s, v), definition));
    }
    const char *result = gen_type(u, clang_getResultType(type), at);
    list_add(u->callers, definition);
    gen_pragmas_check(u, definition);
    const char *body = gen_statement(s, node_last(definition));
    if (s->hoisted->len) body = format("{\n%s}\n", text_indent(format("%s%s", s->hoisted->str, body)));
    g_ptr_array_remove(u->callers, (node *)definition);
    text_add(u->definitions, "static inline %s %s(%s)\n%s\n", result, name,
             count ? list_join(parameters, ", ") : "void", body);
    return name;
}

static void offsets_classify(gen_scope *s, const node *call, const list *arguments)
{
    EACH (gen_argument, offset, arguments) {
        const node *value = node_child(call, INDEX(offset) + 1);
        bool meets_tile = false, is_short = type_is_integer(value->type);
        EACH (gen_argument, other, arguments) {
            if (!other->pointer || !other->pointer->in_tile) continue;
            meets_tile = true;
            is_short = is_short && gen_offset_is_short(s, other->pointer, value);
        }
        offset->is_short = meets_tile && is_short;
    }
}

const char *gen_call(gen_scope *s, const node *call)
{
    CXCursor callee = node_callee(call);
    if (clang_Cursor_isNull(callee)) return gen_refuse(call, "a call through a pointer");
    const char *name = cursor_name(callee);
    const node *definition = tree_definition(s->unit->tree, callee);
    if (!definition && same(name, "__assert_fail"))
        return gen_refuse(call, "assert(), since a kernel cannot stop the program; compile with -DNDEBUG");
    /* The mask changes the case of some of these names. */
    if (!definition &&
        (!g_ascii_strncasecmp(name, "__atomic_", strlen("__atomic_")) || g_str_has_prefix(name, "__sync_")))
        return gen_refuse(call, "atomic functions; use '#pragma weft atomic'");
    if (!definition) {
        const char *text = library_call(s, call, name);
        if (!text)
            node_error(call,
                       "an OpenCL version cannot call '%s', which is neither defined in this file or "
                       "its headers nor in the part of <math.h> that OpenCL has",
                       name);
        return text ? text : "0";
    }
    list *arguments = list_new(), *texts = list_new();
    EACH (node, argument, call->children) {
        if (!INDEX(argument)) continue;
        const gen_pointer *p = type_points(argument->type) ? gen_pointer_of(s, argument) : NULL;
        list_add(arguments, NEW((gen_argument){.pointer = p}));
        list_add(texts, p ? gen_pointer_argument(s, p, argument) : gen_print(s, argument));
    }
    offsets_classify(s, call, arguments);
    return format("%s(%s)", gen_function(s->unit, definition, arguments, call), list_join(texts, ", "));
}
