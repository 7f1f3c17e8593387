/* Gives each iteration a work-item if the host can count them. Otherwise, and to reduce, a fixed number of
 * work-items share the iterations. */
#include "kernel/kernel.h"

#include "check/check.h"
#include "kernel/builder.h"
#include "model/spelling.h"
#include "model/use.h"
#include "text/token.h"

#include <weft/device.h>

enum { LONGEST_CHAIN = 8, LIGHT_ITERATIONS_AN_ITEM = 64 };

static const char sharing[] =
    "/* A CPU runs the items of a group one after another, so there one item takes the group's whole share. "
    "*/\n"
    "#if " GEN_DEVICE_IS_CPU "\n"
    "#define WEFT_ONE_ITEM_A_GROUP 1\n"
    "#define WEFT_SHARE(d, n) ((n + get_num_groups(d) - 1) / get_num_groups(d))\n"
    "#define WEFT_EACH(k, d, n) \\\n"
    "    for (ulong k = get_local_id(d) ? n : get_group_id(d) * WEFT_SHARE(d, n), \\\n"
    "               k##_end = min(n, k + WEFT_SHARE(d, n)); k < k##_end; k++)\n"
    "#else\n"
    "#define WEFT_ONE_ITEM_A_GROUP 0\n"
    "#define WEFT_EACH(k, d, n) for (ulong k = get_global_id(d); k < n; k += get_global_size(d))\n"
    "#endif\n";

typedef struct host_bound {
    const builder *builder;
    unsigned depth;
    bool is_unknown;
} host_bound;

static const char *bound_spell(const node *n, void *context);

static const char *local_spell(host_bound *h, const variable *v)
{
    const version *ver = h->builder->version;
    const node *value =
        v->declaration && !v->is_parameter && !v->is_static && node_holds(ver->body, v->offset)
            ? node_initializer(v->declaration)
            : NULL;
    if (!value || !type_is_integer(v->type) || h->depth == LONGEST_CHAIN) return NULL;
    h->depth++;
    const char *text = format("((%s)(%s))", spelling_declare(v->type, "", NULL), bound_spell(value, h));
    h->depth--;
    return text;
}

/* Only integer arithmetic, which host and device are sure to agree on. */
static const char *bound_spell(const node *n, void *context)
{
    host_bound *h = context;
    const task *t = h->builder->task;
    long value;
    if (node_strip(n) == n && node_integer(n, &value))
        return n->kind == CXCursor_IntegerLiteral
                   ? node_text(n)
                   : format("((%s)%ld)", spelling_declare(n->type, "", NULL), value);
    EACH (input, i, t->inputs) {
        if (i->slot && node_strip(n) == n && type_is_integer(n->type) && same(node_key(n), node_key(i->node)))
            return format("weft_value%u", i->slot->arg);
    }
    const parameter *p = task_parameter_at(t, n);
    if (n->variable && !variable_changes_in(n->variable, h->builder->version->body)) {
        const char *text = !p                                                  ? local_spell(h, n->variable)
                           : p->passing == PASS_VALUE && !type_points(n->type) ? p->name
                                                                               : NULL;
        if (text && !type_is_floating(n->type)) return text;
    }
    if (n->kind == CXCursor_CStyleCastExpr && type_is_integer(n->type))
        return format("(%s)%s", spelling_declare(n->type, "", NULL), bound_spell(node_last(n), h));
    bool is_arithmetic = *node_operator(n) ? !operator_assigns(node_operator(n))
                                           : node_strip(n) != n || n->kind == CXCursor_ConditionalOperator ||
                                                 n->kind == CXCursor_MemberRefExpr;
    h->is_unknown |= !is_arithmetic || !(type_is_integer(n->type) || type_kind(n->type) == CXType_Record);
    return h->is_unknown ? "" : node_print_children(n, bound_spell, h);
}

/* NULL if only the device can tell. */
static const char *host_count(const builder *b, const loop *l)
{
    host_bound h = {.builder = b};
    EACH (loop, outer, b->loops) {
        /* A statement may be there to skip the loop when its bounds make no sense. */
        EACH (node, statement, outer->preamble) h.is_unknown |= statement->kind != CXCursor_DeclStmt;
        if (outer == l) break;
    }
    const char *bounds[] = {
        node_is_null(l->first)
            ? "0"
            : format("(%s)(%s)", spelling_declare(l->counter->type, "", NULL), bound_spell(l->first, &h)),
        format("(%s)", bound_spell(l->limit, &h)), l->step ? format("(%s)", bound_spell(l->step, &h)) : NULL};
    return h.is_unknown ? NULL
                        : g_strdelimit(format("%s", loop_count(l, bounds, "unsigned long")), "\n", ' ');
}

static bool loop_is_light(const loop *l)
{
    WALK (n, l->body) {
        if (node_is_loop(n)) return false;
    }
    return true;
}

/* Returns whether each iteration has a work-item. */
static bool geometry_write(const builder *b, GString *out)
{
    bool is_exact = !b->exit->len;
    EACH (loop, l, b->loops) {
        const char *count = host_count(b, l), *guess = b->loops->len == 1 ? "1 << 16" : "256";
        is_exact &= count != NULL;
        text_add(out, "weft_grid[%zu] = %s;\n", b->loops->len - 1 - INDEX(l), count ? count : guess);
    }
    if (!b->loops->len) return true;
    if (!is_exact)
        text_add(out, "weft_grid_spread_(weft_grid, weft_group, %d);\n",
                 b->exit->len && loop_is_light(list_last(b->loops)) ? LIGHT_ITERATIONS_AN_ITEM : 1);
    else if (!b->version->directive->workgroup)
        text_add(out, "weft_grid_round_(weft_grid);\n");
    return is_exact;
}

static bool body_continues(const loop *l)
{
    return jump_crossing(l->body, false) != NULL;
}

static const char *statements_print(builder *b, const node *n)
{
    if (n->kind != CXCursor_CompoundStmt) return gen_statement(b->scope, n);
    GString *text = text_new();
    EACH (node, statement, n->children) g_string_append(text, gen_statement(b->scope, statement));
    return text->str;
}

static const char *loops_print(builder *b, size_t level, bool is_exact)
{
    const loop *l = list_at(b->loops, level);
    if (!l) return statements_print(b, level ? ((loop *)list_last(b->loops))->body : b->version->body);
    GString *text = text_new();
    EACH (node, statement, l->preamble) g_string_append(text, gen_statement(b->scope, statement));
    const parameter *p = task_parameter(b->task, l->counter);
    if (p && p->passing == PASS_SHARED)
        node_error(l->statement, "the counter of a parallel loop cannot be in a clause");

    size_t d = b->loops->len - 1 - level;
    const char *type = gen_type(b->unit, l->counter->type, l->statement);
    const char *bounds[] = {node_is_null(l->first) ? "0" : format("weft_first%zu", d),
                            format("(%s)", gen_print(b->scope, l->limit)),
                            l->step ? format("(%s)", gen_print(b->scope, l->step)) : NULL};
    if (!node_is_null(l->first))
        text_add(text, "const %s %s = %s;\n", type, bounds[0], gen_print(b->scope, l->first));
    text_add(text, "const ulong weft_count%zu = %s;\n", d, loop_count(l, bounds, "ulong"));
    if (is_exact)
        text_add(
            text,
            "const ulong weft_k%1$zu = get_global_id(%1$zu);\nif (weft_k%1$zu < weft_count%1$zu) %2$s{\n", d,
            body_continues(l) ? "do " : "");
    else
        text_add(text, "WEFT_EACH(weft_k%1$zu, %1$zu, weft_count%1$zu) {\n", d);
    text_add(text, "    %s %s = %s %c weft_k%zu%s%s;\n", type, gen_scope_declare(b->scope, l->counter),
             bounds[0], l->counts_down ? '-' : '+', d, l->step ? " * " : "", l->step ? bounds[2] : "");
    text_add(text, "%s}%s\n", text_indent(loops_print(b, level + 1, is_exact)),
             is_exact && body_continues(l) ? " while (0);" : "");
    return text->str;
}

static const char *node_intercept(gen_scope *s, const node *n)
{
    builder *b = s->client;
    if (n->kind == CXCursor_CallExpr && call_task(b->program, n))
        node_error(n, "an OpenCL version cannot submit tasks, as this call to '%s' would",
                   cursor_name(node_callee(n)));
    return reduction_update(b, n);
}

kernel kernel_generate(program *p, task *t, const version *v)
{
    builder b = {.program = p,
                 .task = t,
                 .version = v,
                 .loops = nest_find(v->body),
                 .unit = gen_unit_new(p->tree),
                 .parameters = list_new(),
                 .entry = text_new(),
                 .exit = text_new(),
                 .scattered = list_new()};
    b.scope = gen_scope_new(b.unit, v->definition);
    b.scope->intercept = node_intercept;
    b.scope->client = &b;
    check_nest(p, t, v, b.loops);
    nest_mark_overwritten(t, b.loops);
    arguments_bind(&b);
    reduction_check(&b);

    GString *geometry = text_new();
    kernel k = {.entry = format("%s_kernel", v->function ? v->function : t->name),
                .records = b.unit->records};
    k.is_exact = geometry_write(&b, geometry);
    k.geometry = geometry->str;
    const char *body = loops_print(&b, 0, k.is_exact);
    k.source = format(WEFT_GENERATED_MARK "%s%skernel void %s(\n%s)\n{\n%s}\n", k.is_exact ? "" : sharing,
                      gen_unit_text(b.unit), k.entry,
                      text_indent(b.parameters->len ? list_join(b.parameters, ",\n") : "void"),
                      text_indent(format("%s%s%s", b.entry->str, body, b.exit->str)));
    return k;
}
