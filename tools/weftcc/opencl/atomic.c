/* What orders the work-items: atomic statements, and the pragmas that a device has nothing for. */
#include "opencl/internal.h"

void gen_pragmas_check(const gen_unit *u, const node *code)
{
    source *s = u->tree->source;
    const source_line *last = source_line_at(s, code->end);
    for (const source_line *line = source_line_at(s, code->begin); line < last && !u->runs_alone; line++) {
        const foreign_pragma *p = pragma_at(s, line);
        if (p && g_str_has_prefix(p->name, "omp ") &&
            among(p->name + strlen("omp "), "critical ordered barrier flush single master masked scan"))
            source_report(
                s, line->offset, true,
                format("an OpenCL version cannot have '#pragma %s', since its iterations run in any "
                       "order; use '#pragma weft atomic' or a 'reduce' clause",
                       p->name));
    }
}

/* OpenCL's own function, where wrapping makes it the same as C's operator. */
static const char *builtin_name(const atomic_statement *a)
{
    static const char *const names[][2] = {{"+", "add"}, {"-", "sub"}, {"&", "and"},
                                           {"|", "or"},  {"^", "xor"}, {"=", "xchg"}};
    CXType type = a->target->type;
    if (!type_is_integer(type) || type_size(type) != sizeof(int) || a->is_reversed ||
        (a->value && !type_is_integer(a->value->type)))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (same(a->operation, names[i][0])) return names[i][1];
    return NULL;
}

static const char *function_define(gen_unit *u, const atomic_statement *a)
{
    const char *type = gen_type(u, a->target->type, a->statement), *builtin = builtin_name(a);
    const char *operand = a->value ? gen_type(u, a->value->type, a->statement) : "int";
    const char *combined = atomic_combine(a, "a", "b");
    if (same(a->operation, "/") && same(operand, "float")) {
        gen_unit_need(u, "float-division");
        combined = a->is_reversed ? gen_float_quotient("b", "a") : gen_float_quotient("a", "b");
    }
    const char *key = format("atomic %s %s %s %d", type, operand, combined, a->captures_old),
               *name = g_hash_table_lookup(u->names, key);
    if (name) return name;
    name = gen_unit_name(u, key, "weft_update");
    text_add(u->definitions, "%1$s %2$s(global %1$s *into, %3$s b)\n{\n    %1$s a;\n", type, name, operand);
    bool is_wide = type_size(a->target->type) == sizeof(long);
    if (is_wide) gen_unit_need(u, "wide-atomics");
    /* The first exchange only reads: a plain load would race, and a guess might be divided by. */
    if (builtin)
        text_add(u->definitions, "    a = atomic_%s(into, (%s)b);\n", builtin, type);
    else
        text_add(u->definitions,
                 "    volatile global %1$s *word = (volatile global %1$s *)into;\n"
                 "    %1$s seen = %2$s(word, (%1$s)0, (%1$s)0), old;\n"
                 "    do {\n        a = as_%3$s(old = seen);\n"
                 "        seen = %2$s(word, old, as_%1$s((%3$s)(%4$s)));\n    } while (seen != old);\n",
                 is_wide ? "ulong" : "uint", is_wide ? "atom_cmpxchg" : "atomic_cmpxchg", type, combined);
    text_add(u->definitions, "    return %s;\n}\n\n", a->captures_old ? "a" : combined);
    return name;
}

static const char *update_print(gen_scope *s, const atomic_statement *a, const char *target)
{
    if (type_size(a->target->type) < (long)sizeof(int))
        return gen_refuse(a->statement, "an atomic update of fewer than 4 bytes; use an int");
    const char *value = a->value ? gen_print(s, a->value) : "1";
    const char *call = format("%s((global %s *)&%s, %s)", function_define(s->unit, a),
                              gen_type(s->unit, a->target->type, a->statement), target, value);
    if (a->result) call = format("%s = %s", gen_print(s, a->result), call);
    return format(a->statement->kind == CXCursor_CompoundStmt ? "{ %s; }" : "%s", call);
}

const char *gen_atomic(gen_scope *s, const atomic_statement *a, const char *plain(gen_scope *, const node *))
{
    gen_unit *u = s->unit;
    bool is_idle = a->pragma && u->runs_alone;
    if (!is_idle && !atomic_check(a)) return "";
    if (!is_idle) list_add(u->atomics, a);
    guint products = u->products->len;
    const char *text = s->intercept ? s->intercept(s, a->statement) : NULL;
    if (!text && !u->runs_alone) {
        gen_object target = gen_object_of(s, a->target);
        if (same(target.space, "global")) text = update_print(s, a, target.text);
    }
    if (!text) text = plain(s, a->statement);
    /* The host may rewrite the whole statement. */
    g_ptr_array_set_size(u->products, (gint)products);
    return text;
}
