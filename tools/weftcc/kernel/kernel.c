/* Gives each iteration a work-item if the host can count them. Otherwise, and to reduce, a fixed number of
 * work-items share the iterations. */
#include "kernel/kernel.h"

#include "check/check.h"
#include "kernel/builder.h"
#include "model/spelling.h"
#include "model/use.h"
#include "text/token.h"

enum { LONGEST_CHAIN = 8 };

static const char spreading[] =
    "#if WEFT_ALONE\n"
    "#define WEFT_SHARE(d, n) ((n + get_num_groups(d) - 1) / get_num_groups(d))\n"
    "#define WEFT_EACH(k, d, n) \\\n"
    "    for (ulong k = get_group_id(d) * WEFT_SHARE(d, n), k##_end = min(n, k + WEFT_SHARE(d, n)); k < "
    "k##_end; "
    "k++)\n"
    "#else\n"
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
    if (h.is_unknown) return NULL;
    const char *count = g_strdelimit(format("%s", loop_count(l, bounds, "unsigned long")), "\n", ' ');
    /* C does not evaluate a bound inside a loop that never runs, where it may divide by zero. */
    guint level = 0;
    g_ptr_array_find((list *)b->loops, l, &level);
    for (bool divides = strpbrk(count, "/%"); divides && level--;) {
        const loop *outer = list_at(b->loops, level);
        const char *around = host_count(b, outer);
        if (!around) return NULL;
        count = format("(%s) != 0 ? (%s) : 0", around, count);
    }
    return count;
}

/* A work-group for each block. */
static void blocks_geometry_write(builder *b, GString *out)
{
    list *counts = list_new();
    EACH (loop, l, b->loops) {
        const char *count = host_count(b, l);
        if (!count) break;
        list_add(counts, count);
    }
    b->order.blocks = order_blocks_declare(&b->order, counts);
    g_string_append(out, b->order.blocks);
    for (unsigned d = 0; d < b->loops->len; d++)
        text_add(out, "weft_grid[%1$u] = weft_blocks%1$u * %2$d;\nweft_group[%1$u] = %2$d;\n", d,
                 d ? 1 : ORDER_LANES);
}

/* Returns whether each iteration has a work-item. */
static bool geometry_write(builder *b, GString *out)
{
    if (b->order.reductions->len) {
        blocks_geometry_write(b, out);
        return false;
    }
    bool is_exact = !b->exit->len;
    EACH (loop, l, b->loops) {
        const char *count = host_count(b, l), *guess = b->loops->len == 1 ? "1 << 16" : "256";
        is_exact &= count != NULL;
        text_add(out, "weft_grid[%zu] = %s;\n", b->loops->len - 1 - INDEX(l), count ? count : guess);
    }
    if (!b->loops->len) return true;
    if (!is_exact)
        text_add(out, "weft_grid_spread_(weft_grid, weft_group, %ld);\n",
                 b->exit->len ? loop_iterations_an_item(list_last(b->loops)) : 1);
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

/* The loop over the group's block, around the counter's declaration and the loop's body. */
static const char *block_print(const builder *b, size_t level, const char *counter, const char *body)
{
    size_t d = b->loops->len - 1 - level;
    const char *turn = format("%s%s", counter, body);
    if (d == 0) {
        const char *iteration = format("const ulong weft_k0 = weft_at0 + weft_l;\n%sdo {\n%s} while (0);\n",
                                       counter, text_indent(body));
        turn = format("const long weft_run = min(weft_end0 - weft_at0, %dUL);\n%s", ORDER_LANES,
                      order_lanes_run(&b->order, &work_group, "", text_indent(iteration)));
    }
    return format(
        "%1$sconst ulong weft_end%2$zu = min(weft_count%2$zu, (get_group_id(%2$zu) + 1) * weft_share%2$zu);\n"
        "for (ulong %3$s = get_group_id(%2$zu) * weft_share%2$zu; %3$s < weft_end%2$zu; %3$s += %4$d) "
        "{\n%5$s}\n",
        order_share_declare(&b->order, level, format("get_num_groups(%zu)", d)), d,
        d ? format("weft_k%zu", d) : "weft_at0", d ? 1 : ORDER_LANES, text_indent(turn));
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
    gen_unit_define_count(b->unit, l);
    text_add(text, "const ulong weft_count%zu = %s;\n", d, loop_count(l, bounds, "ulong"));
    const char *counter =
        format("%s %s = %s %c weft_k%zu%s%s;\n", type, gen_scope_declare(b->scope, l->counter), bounds[0],
               l->counts_down ? '-' : '+', d, l->step ? " * " : "", l->step ? bounds[2] : "");
    const char *body = loops_print(b, level + 1, is_exact);
    if (b->order.reductions->len) return g_string_append(text, block_print(b, level, counter, body))->str;
    if (is_exact)
        text_add(
            text,
            "const ulong weft_k%1$zu = get_global_id(%1$zu);\nif (weft_k%1$zu < weft_count%1$zu) %2$s{\n", d,
            body_continues(l) ? "do " : "");
    else
        text_add(text, "WEFT_EACH(weft_k%1$zu, %1$zu, weft_count%1$zu) {\n", d);
    text_add(text, "%s%s}%s\n", text_indent(counter), text_indent(body),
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

static const char *entry_print(const builder *b, const char *name, const char *statements)
{
    return format("kernel void %s(\n%s)\n{\n%s}\n", name,
                  text_indent(b->parameters->len ? list_join(b->parameters, ",\n") : "void"),
                  text_indent(format("%s%s%s", b->scope->hoisted->str, b->entry->str, statements)));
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
                 .start = text_new(),
                 .exit = text_new(),
                 .scattered = list_new()};
    b.scope = gen_scope_new(b.unit, v->definition);
    b.scope->intercept = node_intercept;
    b.scope->client = &b;
    b.unit->runs_alone = !b.loops->len;
    gen_pragmas_check(b.unit, v->body);
    check_nest(p, t, v, b.loops);
    bounds_check(&b);
    nest_mark_overwritten(t, b.loops);
    b.order = order_find(t, b.loops);
    arguments_bind(&b);
    reduction_check(&b);
    const char *finish = b.order.reductions->len ? reduction_order(&b) : NULL;

    GString *geometry = text_new();
    kernel k = {.entry = format("%s_kernel", v->function ? v->function : t->name), .unit = b.unit};
    k.is_exact = geometry_write(&b, geometry);
    k.geometry = geometry->str;
    k.order = b.order;
    const char *body = loops_print(&b, 0, k.is_exact);
    if (!k.is_exact) {
        b.unit->shares_work = true;
        gen_unit_need(b.unit, "groups");
        if (!finish) gen_unit_define(b.unit, "WEFT_EACH", spreading);
        g_string_prepend(b.start, "if (WEFT_ALONE && get_local_id(0)) return;\n");
    }
    k.source = format("%s%s%s", gen_unit_text(b.unit),
                      entry_print(&b, k.entry, format("%s%s%s", b.start->str, body, b.exit->str)),
                      finish ? entry_print(&b, "weft_finish", finish) : "");
    return k;
}
