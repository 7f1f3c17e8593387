/* The program as a whole, and its types. */
#include "model/nest.h"
#include "opencl/internal.h"

#include <math.h>
#include <weft/device.h>

enum { SPARE_LOCAL_BYTES = 256 }; /* for padding, and the driver's own */

static const char sharing[] =
    "#if WEFT_ALONE\n"
    "#define WEFT_SHARED private\n#define WEFT_ITEM 0\n#define WEFT_ITEMS 1\n#define WEFT_BARRIER\n"
    "#else\n"
    "#define WEFT_SHARED local\n#define WEFT_ITEM get_local_id(0)\n#define WEFT_ITEMS get_local_size(0)\n"
    "#define WEFT_BARRIER barrier(CLK_LOCAL_MEM_FENCE)\n"
    "#endif\n\n";

const char *gen_refuse(const node *at, const char *what)
{
    node_error(at, "an OpenCL version cannot have %s", what);
    return "0";
}

gen_unit *gen_unit_new(tree *t)
{
    return NEW((gen_unit){.tree = t,
                          .definitions = text_new(),
                          .names = table_new(),
                          .records = list_new(),
                          .callers = list_new(),
                          .products = list_new(),
                          .simd_loops = list_new(),
                          .atomics = list_new(),
                          .needs = list_new()});
}

static bool unit_needs(const gen_unit *u, const char *word)
{
    return g_ptr_array_find_with_equal_func(u->needs, word, g_str_equal, NULL);
}

void gen_unit_need(gen_unit *u, const char *word)
{
    if (!unit_needs(u, word)) list_add(u->needs, word);
}

const char *gen_unit_text(const gen_unit *u)
{
    GString *text = text_new();
    text_add(text, WEFT_GENERATED_MARK "/* Needs: %s */\n",
             u->needs->len ? list_join(u->needs, " ") : "nothing");
    if (unit_needs(u, "doubles") || unit_needs(u, "float-division"))
        text_add(text, "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n");
    if (unit_needs(u, "wide-atomics"))
        text_add(text, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n");
    if (u->shares_work)
        text_add(text,
                 "/* A CPU runs the items of a group one after another, so sharing gains nothing there. */\n"
                 "#if " GEN_DEVICE_IS_CPU " || "
                 "WEFT_LOCAL_BYTES < %ld\n"
                 "#define WEFT_ALONE 1\n#else\n#define WEFT_ALONE 0\n#endif\n%s",
                 u->local_bytes + SPARE_LOCAL_BYTES, sharing);
    return g_string_append(text, u->definitions->str)->str;
}

void gen_unit_define(gen_unit *u, const char *name, const char *definition)
{
    if (g_hash_table_add(u->names, (char *)name)) text_add(u->definitions, "%s\n", definition);
}

void gen_unit_define_reducer(gen_unit *u, const reducer *r, CXType type)
{
    const char *helper = reducer_helper(r, type);
    if (helper) gen_unit_define(u, helper, format("static inline %s", helper));
}

/* The prelude has the same function for the host. */
void gen_unit_define_count(gen_unit *u, const loop *l)
{
    if (!loop_may_step_round(l)) return;
    gen_unit_define(
        u, "weft_turns_",
        "ulong weft_turns_(ulong at, ulong span, ulong step, ulong mask)\n{\n"
        "    ulong turns = 0;\n"
        "    for (ulong end = at + span, run; at < end && turns <= mask; at = (at + run * step) & mask)\n"
        "        turns += run = (end - at - 1) / step + 1;\n"
        "    return turns;\n}\n");
}

const char *gen_unit_name(gen_unit *u, const char *key, const char *stem)
{
    char *name = format("%s_%u", stem, g_hash_table_size(u->names) + 1);
    g_hash_table_insert(u->names, (char *)key, name);
    return name;
}

static long round_up(long size, long alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* OpenCL C 1.2 is C99, in which every member has a name. */
static const char *anonymous_name(CXCursor record)
{
    return format("weft_member%zu", cursor_offset(record));
}

const char *gen_member(CXCursor field)
{
    const char *path = format("%s_", cursor_name(field));
    for (CXCursor record = clang_getCursorSemanticParent(field); clang_Cursor_isAnonymousRecordDecl(record);
         record = clang_getCursorSemanticParent(record))
        path = format("%s.%s", anonymous_name(record), path);
    return path;
}

/* A pointer member keeps its room, and is only ever copied. */
static const char *field_declare(gen_unit *u, CXCursor field, const node *at)
{
    CXType type = clang_getCursorType(field), element = type_element(type);
    const char *name = format("%s_", cursor_name(field));
    if (clang_Cursor_isBitField(field))
        return gen_refuse(at, format("the bit-field '%s'", cursor_name(field)));
    CXCursor record = clang_getTypeDeclaration(clang_getCanonicalType(type));
    if (clang_Cursor_isAnonymousRecordDecl(record)) name = anonymous_name(record);
    if (same(name, "_")) return gen_refuse(at, "a struct with an unnamed member");
    if (type_kind(element) != CXType_Pointer) return gen_declare(u, type, name, at);
    return format("ulong %s[%ld]", name, type_size(type) / type_size(element));
}

/* Where attributes or pragmas have moved a member, the struct is packed and each member aligned to its place.
 */
static const char *record_body(gen_unit *u, CXType type, bool is_union, const node *at)
{
    GString *natural = text_new(), *placed = text_new();
    long end = 0, widest = 1, alignment = (long)clang_Type_getAlignOf(type);
    bool is_natural = true;
    list *fields = type_fields(type);
    EACH (CXCursor, field, fields) {
        CXType member = clang_getCanonicalType(clang_getCursorType(*field));
        long offset = (long)clang_Cursor_getOffsetOfField(*field) / CHAR_BIT, least = 1;
        long own = MAX(1, (long)clang_Type_getAlignOf(member));
        while (least < alignment && round_up(end, least) < offset) least *= 2;
        is_natural &= round_up(end, own) == offset;
        widest = MAX(widest, own);
        if (!is_union) end = offset + type_size(member);
        const char *declared = field_declare(u, *field, at);
        text_add(natural, "    %s;\n", declared);
        text_add(placed, "    %s __attribute__((aligned(%ld)));\n", declared, least);
    }
    if (is_natural && widest == alignment) return format("{\n%s}", natural->str);
    return format("{\n%s} __attribute__((packed, aligned(%ld)))", placed->str, alignment);
}

static const char *record_type(gen_unit *u, CXType type, const node *at)
{
    type = clang_getCanonicalType(type);
    CXCursor declared = clang_getTypeDeclaration(type);
    const char *key = format("record %zu", cursor_offset(declared)),
               *name = g_hash_table_lookup(u->names, key);
    if (name) return name;
    if (type_size(type) <= 0 || clang_isInvalidDeclaration(declared))
        return gen_refuse(at, format("'%s', which has no fixed size", type_name(type)));

    const char *tag = cursor_name(declared);
    name = gen_unit_name(u, key, *tag && !strpbrk(tag, " (") ? tag : "record");
    bool is_union = declared.kind == CXCursor_UnionDecl;
    const char *body = record_body(u, type, is_union, at);
    text_add(u->definitions,
             "typedef %s %s %s;\ntypedef char %s_has_the_host_size[sizeof(%s) == %ld ? 1 : -1];\n\n",
             is_union ? "union" : "struct", body, name, name, name, type_size(type));
    list_add(u->records, NEW(type));
    return name;
}

const char *gen_type(gen_unit *u, CXType type, const node *at)
{
    static const char *const integers[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    switch (type_kind(type)) {
    case CXType_Void:
        return "void";
    case CXType_Bool:
        gen_unit_define(u, "bool", "typedef char bool_has_the_host_size[sizeof(bool) == 1 ? 1 : -1];\n");
        return "bool";
    case CXType_Float:
        gen_unit_need(u, "floats");
        return "float";
    case CXType_Double:
        gen_unit_need(u, "doubles");
        return "double";
    case CXType_Record:
        return record_type(u, type, at);
    default:
        if (type_is_integer(type) && type_size(type) <= (long)sizeof(long))
            return format("%s%s", type_is_signed(type) ? "" : "u", integers[type_size(type)]);
        return gen_refuse(at, type_points(type) ? "pointers in memory, or functions that return one"
                                                : format("the type '%s'", type_name(type)));
    }
}

const char *gen_declare(gen_unit *u, CXType type, const char *name, const node *at)
{
    if (!type_is_array(type)) return format("%s%s%s", gen_type(u, type, at), *name ? " " : "", name);
    if (type_size(type) <= 0) return gen_refuse(at, "an array whose size is not a constant");
    return gen_declare(u, type_target(type),
                       format("%s[%lld]", name, clang_getArraySize(clang_getCanonicalType(type))), at);
}

static bool type_holds_bool(CXType type)
{
    type = type_element(type);
    list *fields = type_kind(type) == CXType_Record ? type_fields(type) : NULL;
    EACH (CXCursor, field, fields) {
        if (type_holds_bool(clang_getCursorType(*field))) return true;
    }
    return type_kind(type) == CXType_Bool;
}

bool gen_type_is_passable(CXType type)
{
    return !type_is_array(type) && !type_holds_bool(type);
}

static const char *floating_literal(double value, bool is_float)
{
    if (!isfinite(value))
        return format("((%s)%s)", is_float ? "float" : "double",
                      isnan(value) ? "NAN"
                      : value < 0  ? "-INFINITY"
                                   : "INFINITY");
    const char *digits = "";
    for (int precision = 6; precision <= DBL_DECIMAL_DIG; precision++) {
        digits = format("%.*g", precision, value);
        if (is_float ? strtof(digits, NULL) == value : strtod(digits, NULL) == value) break;
    }
    return format(signbit(value) ? "(%s%s%s)" : "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                  is_float ? "f" : "");
}

static const char *integer_literal(long value, const char *type)
{
    if (same(type, "ulong")) return format("%luUL", (unsigned long)value);
    if (same(type, "uint")) return format("%uU", (unsigned)value);
    const char *suffix = same(type, "long") ? "L" : "";
    if (value == LONG_MIN || value == INT_MIN) return format("(%ld%s - 1)", value + 1, suffix);
    return format(value < 0 ? "(%ld%s)" : "%ld%s", value, suffix);
}

const char *gen_fold(gen_unit *u, const node *n)
{
    long integer;
    if (node_integer(n, &integer)) return integer_literal(integer, gen_type(u, n->type, n));
    CXEvalResult result = type_is_floating(n->type) ? clang_Cursor_Evaluate(n->cursor) : NULL;
    if (!result) return NULL;
    const char *literal = NULL;
    if (clang_EvalResult_getKind(result) == CXEval_Float)
        literal =
            floating_literal(clang_EvalResult_getAsDouble(result), same(gen_type(u, n->type, n), "float"));
    clang_EvalResult_dispose(result);
    return literal;
}
