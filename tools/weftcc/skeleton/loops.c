/* The four shapes of kernel: a map, a fold along rows, a fold down columns, and a scan. A fold's identity is
 * weft_a1, and it leaves one of weft_partials for each share of its box. */
#include "skeleton/code.h"

enum { MOST_LANES = 64, BYTES_IN_LANES = 16384, FEW_LANES = 8 };

static const char *block(const char *head, const char *body)
{
    return format("%s {\n%s}\n", head, text_indent(body));
}

static const char *loop(const char *counter, const char *first, const char *end, const char *step,
                        const char *body)
{
    return block(
        format("for (unsigned long %1$s = %2$s; %1$s < %3$s; %1$s += %4$s)", counter, first, end, step),
        body);
}

/* Unless GCC sees that a loop runs, it keeps a flag for each array element that the loop may have changed. */
static const char *loop_at_least_once(const char *counter, const char *first, const char *end, long step,
                                      const char *body)
{
    return format("unsigned long %1$s = %2$s;\ndo {\n%5$s} while ((%1$s += %4$ld) < %3$s);\n", counter, first,
                  end, step, text_indent(body));
}

/* Iterations touch different elements, whichever operands are the same array. */
static const char *independent(const coder *c, const char *text)
{
    return c->unit ? text : format("#pragma GCC ivdep\n%s", text);
}

static const char *size_along(int d)
{
    return format("weft_frame.size[%d]", d);
}

static const char *counter_of(int d)
{
    return format("weft_%c", "xyz"[d]);
}

/* The first `dimensions` of the box. The others are the body's business. */
static const char *elements_visit(const coder *c, int dimensions, const char *body)
{
    for (int d = 0; d < dimensions; d++) {
        if (c->unit)
            body = format("const ulong %s = get_global_id(%d);\nif (%s >= %s) return;\n%s", counter_of(d), d,
                          counter_of(d), size_along(d), body);
        else
            body = loop(counter_of(d), "0", size_along(d), "1", body);
        if (d == 0) body = independent(c, body);
    }
    return body;
}

static const char *map_write(coder *c)
{
    GString *body = text_new();
    const char *value = code_evaluate(c, body);
    if (c->pass->form == WEFT_SET_)
        text_add(body, "%s = %s;\n", code_element(list_at(c->pass->operands, 0)), value);
    return elements_visit(c, 3, body->str);
}

static const char *accumulation(coder *c, const char *into)
{
    GString *body = text_new();
    const char *value = code_evaluate(c, body);
    return g_string_append(body, code_accumulate(c, into, value, c->pass->term->form == WEFT_MAP_))->str;
}

static const char *total_declare(const coder *c)
{
    return format("%s weft_total = weft_a1;\n", code_type(c, c->pass->type));
}

/* ---- Along rows ----
 *
 * Every processor folds a share in one order, in three stages. The first takes from each row as many whole
 * runs as it can of code_lanes elements, the second does so with FEW_LANES, and the third folds the rest one
 * element after another. A run has an element for each lane, and a stage ends by halving its lanes. A CPU
 * vectorises over the lanes, and a GPU deals them to the items of a group.
 *
 * A heavy pass has only the third stage, of which a GPU shares out the terms. */

long code_lanes(const pass *p)
{
    if (p->shape != WEFT_TOTAL_ && p->shape != WEFT_BY_ROW_) return 0;
    long lanes = MOST_LANES;
    while (lanes > 1 && lanes * type_size(p->type) > BYTES_IN_LANES) lanes /= 2;
    return lanes;
}

/* Through the rows of one share. */
static const char *rows_visit(const char *body)
{
    return loop_at_least_once("weft_z", "weft_z0", "weft_z1", 1,
                              loop_at_least_once("weft_y", "weft_y0", "weft_y1", 1, body));
}

/* With leaves, each member has an array of its own, so that a row of lanes vectorises. */
static const char *lane_get(const coder *c, const list *leaves, const char *lane)
{
    if (!leaves) return format("weft_lanes[%s]", lane);
    list *parts = list_new();
    EACH (leaf, l, leaves) list_add(parts, format("weft_lanes%zu[%s]", INDEX(l), lane));
    if (type_kind(c->pass->type) != CXType_Record) return list_at(parts, 0);
    return format("((%s){%s})", code_type(c, c->pass->type), list_join(parts, ", "));
}

static const char *lane_set(const coder *c, const list *leaves, const char *value)
{
    if (!leaves) return format("weft_lanes[weft_l] = %s;\n", value);
    GString *text = text_new();
    text_add(text, "const %s weft_next = %s;\n", code_type(c, c->pass->type), value);
    EACH (leaf, l, leaves) text_add(text, "weft_lanes%zu[weft_l] = weft_next%s;\n", INDEX(l), l->suffix);
    return text->str;
}

/* Compilers must not unroll the loop before they have vectorised it. After that, the lanes go to registers.
 */
static const char *lanes_visit(const coder *c, const list *leaves, long lanes, const char *body)
{
    const char *visit = loop("weft_l", "0", format("%ld", lanes), "1", body);
    if (!leaves) return visit;
    const char *hint = c->unit ? format("#pragma clang loop vectorize_width(%ld)\n", lanes)
                               : format("#pragma GCC unroll %ld\n", MAX(1, lanes / 2));
    return independent(c, format("%s%s", hint, visit));
}

/* A floating-point minimum takes half the instructions of a maximum, whose lanes therefore hold negations. */
static bool lanes_are_negated(const coder *c)
{
    return c->pass->form == WEFT_MAXIMUM_ && type_is_floating(c->pass->type);
}

/* On its way into the lanes or out of them. */
static const char *lane_convert(const coder *c, const char *value)
{
    return lanes_are_negated(c) ? format("-(%s)%s", code_type(c, c->pass->type), value) : value;
}

static const char *lanes_combine(const coder *c, const char *left, const char *right)
{
    pass p = *c->pass;
    if (lanes_are_negated(c)) p.form = WEFT_MINIMUM_;
    return code_combine(&(coder){&p, c->unit, 0}, left, right);
}

static const char *lane_accumulate(coder *c, const list *leaves)
{
    GString *body = g_string_append(text_new(), "const unsigned long weft_x = weft_at + weft_l;\n");
    const char *own = lane_get(c, leaves, "weft_l");
    if (!leaves) return g_string_append(body, accumulation(c, own))->str;
    const char *value = code_evaluate(c, body);
    return g_string_append(body, lane_set(c, leaves, lanes_combine(c, own, lane_convert(c, value))))->str;
}

/* A stage takes the elements of each row from weft_from to weft_to. */
static const char *stage(long lanes, const char *body)
{
    return block(format("if (weft_x1 - weft_from >= %ld)", lanes),
                 format("const unsigned long weft_to = weft_x1 - (weft_x1 - weft_from) %% %ld;\n"
                        "%sweft_from = weft_to;\n",
                        lanes, body));
}

static const char *stage_alone(coder *c, long lanes)
{
    const list *leaves = code_leaves(c);
    GString *text = text_new();
    if (!leaves) text_add(text, "%s weft_lanes[%ld];\n", code_type(c, c->pass->type), lanes);
    EACH (leaf, l, leaves) text_add(text, "%s weft_lanes%zu[%ld];\n", code_type(c, l->type), INDEX(l), lanes);
    g_string_append(text, lanes_visit(c, leaves, lanes, lane_set(c, leaves, lane_convert(c, "weft_a1"))));

    const char *run = lanes_visit(c, leaves, lanes, lane_accumulate(c, leaves));
    g_string_append(text, rows_visit(loop_at_least_once("weft_at", "weft_from", "weft_to", lanes, run)));

    for (long half = lanes / 2; half; half /= 2) {
        const char *both = lanes_combine(c, lane_get(c, leaves, "weft_l"),
                                         lane_get(c, leaves, format("weft_l + %ld", half)));
        g_string_append(text, lanes_visit(c, leaves, half, lane_set(c, leaves, both)));
    }
    text_add(text, "weft_total = %s;\n",
             code_combine(c, "weft_total", lane_convert(c, lane_get(c, leaves, "0"))));
    return stage(lanes, text->str);
}

static const char *stage_together(coder *c, long lanes)
{
    const char *runs = rows_visit(
        loop("weft_x", "weft_from + weft_l", "weft_to", format("%ld", lanes), accumulation(c, "weft_lane")));
    const char *own = loop("weft_l", "WEFT_ITEM", format("%ld", lanes), "WEFT_ITEMS",
                           format("%s weft_lane = weft_a1;\n%sweft_totals[weft_l] = weft_lane;\n",
                                  code_type(c, c->pass->type), runs));
    const char *pairs = loop("weft_l", "WEFT_ITEM", "weft_n", "WEFT_ITEMS",
                             format("weft_totals[weft_l] = %s;\n",
                                    code_combine(c, "weft_totals[weft_l]", "weft_totals[weft_l + weft_n]")));
    return stage(lanes, format("%s%sWEFT_BARRIER;\nweft_total = %s;\nWEFT_BARRIER;\n", own,
                               block(format("for (ulong weft_n = %ld; weft_n > 0; weft_n /= 2)", lanes / 2),
                                     format("WEFT_BARRIER;\n%s", pairs)),
                               code_combine(c, "weft_total", "weft_totals[0]")));
}

static const char *stages_write(coder *c, const char *stage_write(coder *, long))
{
    long lanes = code_lanes(c->pass);
    const char *first = stage_write(c, lanes);
    return lanes > FEW_LANES ? format("%s%s", first, stage_write(c, FEW_LANES)) : first;
}

static const char *terms_fold_together(coder *c)
{
    long lanes = code_lanes(c->pass);
    GString *term = g_string_append(text_new(), "const ulong weft_x = weft_at + weft_l;\n");
    const char *value = code_evaluate(c, term);
    text_add(term, "weft_totals[weft_l] = %s;\n", value);
    const char *in_turn =
        loop("weft_l", "0", "weft_n", "1", code_accumulate(c, "weft_total", "weft_totals[weft_l]", false));
    const char *round =
        format("const ulong weft_n = min(weft_x1 - weft_at, %ldUL);\n%sWEFT_BARRIER;\n%sWEFT_BARRIER;\n",
               lanes, loop("weft_l", "WEFT_ITEM", "weft_n", "WEFT_ITEMS", term->str),
               block("if (WEFT_ITEM == 0)", in_turn));
    const char *rounds = rows_visit(loop("weft_at", "weft_x0", "weft_x1", format("%ld", lanes), round));
    return format("%sweft_from = weft_x1;\n", rounds);
}

static const char *either(const char *alone, const char *together)
{
    return format("#if WEFT_ALONE\n%s#else\n%s#endif\n", alone, together);
}

static const char *share_fold(coder *c)
{
    const char *stages = c->pass->is_heavy ? "" : stages_write(c, stage_alone);
    const char *rest =
        format("%sweft_partials[weft_share] = weft_total;\n",
               rows_visit(loop("weft_x", "weft_from", "weft_x1", "1", accumulation(c, "weft_total"))));
    if (c->unit) {
        stages = either(stages, c->pass->is_heavy ? terms_fold_together(c) : stages_write(c, stage_together));
        rest = block("if (WEFT_ITEM == 0)", rest);
    }
    return format("%sunsigned long weft_from = weft_x0;\n%s%s", total_declare(c), stages, rest);
}

static const char *share_end(int d)
{
    return format("const unsigned long %1$s1 = %2$s - %1$s0 < weft_frame.share[%3$d] ? %2$s : %1$s0 + "
                  "weft_frame.share[%3$d];\n",
                  counter_of(d), size_along(d), d);
}

static const char *fold_write(coder *c)
{
    const char *body = share_fold(c);
    if (!c->unit) {
        body = format("%sweft_share++;\n", body);
        for (int d = 0; d < 3; d++)
            body = loop(format("%s0", counter_of(d)), "0", size_along(d), format("weft_frame.share[%d]", d),
                        format("%s%s", share_end(d), body));
        return format("unsigned long weft_share = 0;\n%s", body);
    }
    long lanes = code_lanes(c->pass);
    c->unit->shares_work = true;
    c->unit->local_bytes = lanes * type_size(c->pass->type);
    gen_unit_need(c->unit, "groups");
    body =
        format("#if WEFT_ALONE\nif (get_local_id(0)) return;\n#else\nlocal %s weft_totals[%ld];\n#endif\n%s",
               code_type(c, c->pass->type), lanes, body);
    for (int d = 0; d < 3; d++)
        body = format("const ulong %1$s0 = get_group_id(%2$d) * weft_frame.share[%2$d];\n%3$s%4$s",
                      counter_of(d), d, share_end(d), body);
    return format("const ulong weft_share =\n    (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * "
                  "get_num_groups(0) + get_group_id(0);\n%s",
                  body);
}

/* ---- The others ---- */

static const char *columns_write(coder *c)
{
    const char *body =
        c->unit
            ? elements_visit(c, 1,
                             format("%s%sweft_partials[weft_x] = weft_total;\n", total_declare(c),
                                    loop("weft_y", "0", size_along(1), "1", accumulation(c, "weft_total"))))
            : format("%s%s", elements_visit(c, 1, "weft_partials[weft_x] = weft_a1;\n"),
                     elements_visit(c, 2, accumulation(c, "weft_partials[weft_x]")));
    return format("const unsigned long weft_z = 0;\n%s", body);
}

static const char *scan_write(coder *c)
{
    const char *step = format("%s%s = weft_total;\n", accumulation(c, "weft_total"),
                              code_element(list_at(c->pass->operands, 0)));
    const char *body =
        format("%s%s%sweft_partials[weft_x0 / %d] = weft_total;\n", share_end(0), total_declare(c),
               loop("weft_x", "weft_x0", "weft_x1", "1", step), WEFT_SCAN_SHARE_);
    body = c->unit ? format("const ulong weft_x0 = get_global_id(0) * %d;\nif (weft_x0 >= %s) return;\n%s",
                            WEFT_SCAN_SHARE_, size_along(0), body)
                   : loop("weft_x0", "0", size_along(0), format("%d", WEFT_SCAN_SHARE_), body);
    return format("const unsigned long weft_y = 0, weft_z = 0;\n%s", body);
}

static const char *carry_write(const coder *c)
{
    const char *carry = format("weft_partials[weft_x%s / %d]", c->unit ? "" : "0", WEFT_SCAN_SHARE_);
    const char *step = format("weft_a0[weft_x] = %s;\n", code_combine(c, carry, "weft_a0[weft_x]"));
    if (c->unit) return elements_visit(c, 1, step);
    return loop(
        "weft_x0", "0", size_along(0), format("%d", WEFT_SCAN_SHARE_),
        format("%s%s", share_end(0), independent(c, loop("weft_x", "weft_x0", "weft_x1", "1", step))));
}

const char *code_loops(coder *c, bool carries)
{
    switch (c->pass->shape) {
    case WEFT_EACH_:
        return map_write(c);
    case WEFT_BY_COLUMN_:
        return columns_write(c);
    case WEFT_RUNNING_:
        return carries ? carry_write(c) : scan_write(c);
    default:
        return fold_write(c);
    }
}
