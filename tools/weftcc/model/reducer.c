#include "model/reducer.h"

static const reducer reducers[] = {
    {"+", "sum", "+", "0", false},    {"*", "prod", "*", "1", false}, {"min", "min", "<", NULL, false},
    {"max", "max", ">", NULL, false}, {"&", "and", "&", "-1", true},  {"|", "or", "|", "0", true},
    {"^", "xor", "^", "0", true},     {"&&", "all", "&&", "1", true}, {"||", "any", "||", "0", true},
};

const reducer *reducer_find(const char *spelling)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reducers); i++)
        if (same(reducers[i].spelling, spelling)) return &reducers[i];
    return NULL;
}

const char *reducer_identity(const reducer *r, CXType type, const char *type_text)
{
    bool is_least = same(r->name, "max");
    if (r->identity) return format("(%s)%s", type_text, r->identity);
    /* INFINITY is a macro, and the host's text is preprocessed already. */
    if (!type_is_integer(type)) return is_least ? "(-1.0f / 0.0f)" : "(1.0f / 0.0f)";
    if (!type_is_signed(type)) return format("(%s)%s", type_text, is_least ? "0" : "-1");
    const char *greatest =
        format("((((%s)1 << %ld) - 1) * 2 + 1)", type_text, type_size(type) * CHAR_BIT - 2);
    return is_least ? format("-%s - 1", greatest) : greatest;
}

static const char *helper_name(const reducer *r, CXType type)
{
    return g_strdelimit(format("weft_%s_of_%s", r->name, type_floating_name(type)), " ", '_');
}

const char *reducer_combine(const reducer *r, CXType type, const char *left, const char *right)
{
    if (r->identity) return format("(%s %s %s)", left, r->operation, right);
    if (type_is_floating(type)) return format("%s(%s, %s)", helper_name(r, type), left, right);
    return format("(%2$s %3$s %1$s ? %2$s : %1$s)", left, right, r->operation);
}

/* Choosing both ways round gives one value twice, except for zeros of two signs and for a NaN. The union of
 * their bits is then -0 or a NaN, whichever came first. A maximum takes the intersection of the signs.
 * Compilers make one vector instruction of each choice, unless its result is negated. */
const char *reducer_helper(const reducer *r, CXType type)
{
    if (r->identity || !type_is_floating(type)) return NULL;
    bool is_max = same(r->name, "max"), is_float = type_kind(type) == CXType_Float;
    const char *name = type_floating_name(type);
    const char *body =
        type_kind(type) == CXType_LongDouble
            ? format("return a %1$s b ? a : b %1$s a ? b : a != b ? __builtin_nanl(\"\") : "
                     "%2$s__builtin_signbitl(a) "
                     "? a : b;\n",
                     r->operation, is_max ? "!" : "")
            : format("union { %1$s value; unsigned %2$s bits; } one, other;\n"
                     "one.value = a %3$s b ? a : b;\nother.value = b %3$s a ? b : a;\n"
                     "one.bits = (one.bits | other.bits)%4$s;\nreturn one.value;\n",
                     name, is_float ? "int" : "long", r->operation,
                     is_max ? format(" ^ ((one.bits ^ other.bits) & %s)", is_float ? "1U << 31" : "1UL << 63")
                            : "");
    return format("%1$s %2$s(%1$s a, %1$s b)\n{\n%3$s}\n", name, helper_name(r, type), text_indent(body));
}
