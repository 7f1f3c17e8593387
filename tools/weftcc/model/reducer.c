#include "model/reducer.h"

static const reducer reducers[] = {
    {"+", "sum", "a + b", "0", false},
    {"*", "prod", "a * b", "1", false},
    {"min", "min", "b < a ? b : a", NULL, false},
    {"max", "max", "b > a ? b : a", NULL, false},
    {"&", "and", "a & b", "-1", true},
    {"|", "or", "a | b", "0", true},
    {"^", "xor", "a ^ b", "0", true},
    {"&&", "all", "a && b", "1", true},
    {"||", "any", "a || b", "0", true},
};

const reducer *reducer_find(const char *spelling)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reducers); i++)
        if (same(reducers[i].spelling, spelling)) return &reducers[i];
    return NULL;
}

const char *reducer_identity(const reducer *r, CXType type, const char *type_text, const char *infinity)
{
    bool is_least = same(r->name, "max");
    if (r->identity) return format("(%s)%s", type_text, r->identity);
    if (!type_is_integer(type)) return format("%s%s", is_least ? "-" : "", infinity);
    if (!type_is_signed(type)) return format("(%s)%s", type_text, is_least ? "0" : "-1");
    const char *greatest =
        format("((((%s)1 << %ld) - 1) * 2 + 1)", type_text, type_size(type) * CHAR_BIT - 2);
    return is_least ? format("-%s - 1", greatest) : greatest;
}
