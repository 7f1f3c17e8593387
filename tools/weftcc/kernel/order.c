#include "kernel/order.h"

enum {
    MOST_BLOCKS = 2048,   /* enough lanes in all to fill a large GPU */
    LEAST_IN_BLOCK = 512, /* light iterations, beside which combining the lanes costs little */
};

order order_find(const task *t, const list *loops)
{
    order o = {.loops = loops, .reductions = list_new()};
    EACH (section, s, loops->len ? t->sections : NULL) {
        const reducer *r = s->mode == MODE_REDUCE ? reducer_find(s->operand->reduction) : NULL;
        if (!r || !type_is_floating(s->scalar)) continue;
        long size = section_constant_size(s), most = ORDER_MOST_BYTES / type_size(s->scalar);
        if (size == 0 || size > most) continue;
        list_add(o.reductions, NEW((ordered){.section = s,
                                             .reducer = r,
                                             .type = type_floating_name(s->scalar),
                                             .arg = s->slot->arg,
                                             .capacity = size < 0 ? most : size,
                                             .varies = size < 0,
                                             .length = size < 0 ? format("weft_length%u", s->slot->arg)
                                                                : format("%ld", size)}));
    }
    return o;
}

const ordered *order_of(const order *o, const section *s)
{
    EACH (ordered, r, o->reductions) {
        if (r->section == s) return r;
    }
    return NULL;
}

const char *order_length_declare(const ordered *r, const char *count, const char *stride)
{
    return format("const long %1$s = %2$s * %3$s <= %4$ld ? %2$s * %3$s : 0;\n", r->length, count, stride,
                  r->capacity);
}

const char *order_share_declare(const order *o, size_t level, const char *blocks)
{
    size_t d = o->loops->len - 1 - level;
    long unit = d ? 1 : ORDER_LANES * loop_iterations_an_item(list_last(o->loops));
    return format("const unsigned long weft_share%1$zu = weft_count%1$zu <= %2$s * %3$ld\n"
                  "    ? %3$ld : ((weft_count%1$zu - 1) / (%2$s * %3$ld) + 1) * %3$ld;\n",
                  d, blocks, unit);
}

/* An inner loop is cut only where each outer iteration is a block, which keeps the blocks consecutive. */
const char *order_blocks_declare(const order *o, const list *counts)
{
    GString *text = text_new();
    list *factors = list_new();
    EACH (char, count, counts) {
        size_t d = o->loops->len - 1 - INDEX(count);
        /* The bounds of a loop that is never reached need make no sense. */
        const char *guard = INDEX(count) ? format("!weft_count%zu ? 0 : ", d + 1) : "";
        text_add(text, "const unsigned long weft_count%zu = %s%s;\n", d, guard, count);
        list_add(factors, format("weft_count%zu", d));
    }
    text_add(text, "unsigned long weft_most = %d;\n", MOST_BLOCKS);
    if (factors->len == o->loops->len && loop_iterations_an_item(list_last(o->loops)) > 1)
        text_add(text, "if (%1$s / %2$d < weft_most) weft_most = %1$s / %2$d + 1;\n",
                 list_join(factors, " * "), LEAST_IN_BLOCK);
    EACH (loop, l, o->loops) {
        size_t d = o->loops->len - 1 - INDEX(l);
        if (INDEX(l) >= counts->len) {
            text_add(text, "const unsigned long weft_blocks%zu = weft_most;\n%s", d,
                     d ? "weft_most = 1;\n" : "");
            continue;
        }
        text_add(text,
                 "%1$sconst unsigned long weft_blocks%2$zu = "
                 "(weft_count%2$zu + weft_share%2$zu - 1) / weft_share%2$zu;\n",
                 order_share_declare(o, INDEX(l), "weft_most"), d);
        if (d)
            text_add(text,
                     "weft_most = weft_count%1$zu && weft_count%1$zu < weft_most ? "
                     "weft_most / weft_count%1$zu : 1;\n",
                     d);
    }
    return text->str;
}

const char *order_each(const ordered *r, const char *statement)
{
    return format("for (weft_i = 0; weft_i < %s; weft_i++) %s\n", r->length, statement);
}

const char *order_lanes_declare(const order *o, const char *space)
{
    GString *text = g_string_append(text_new(), "long weft_i, weft_l, weft_half;\n");
    EACH (ordered, r, o->reductions)
        text_add(text, "%s%s weft_lanes%u[%ld][%d];\n", space, r->type, r->arg, r->capacity, ORDER_LANES);
    return text->str;
}

static const char *lane_of(const ordered *r, const char *lane)
{
    return format("weft_lanes%u[weft_i][%s]", r->arg, lane);
}

/* A member always has the same lanes, so members need to meet only to combine them. */
static const char *lanes_visit(const team *t, const char *end, const char *step, const char *body)
{
    return format("for (weft_l = %s; weft_l < %s; weft_l += %s%s) {\n%s}\n", t->member, end, t->size, step,
                  body);
}

const char *order_lanes_clear(const order *o, const team *t, const char *used)
{
    GString *body = text_new();
    EACH (ordered, r, o->reductions)
        g_string_append(body,
                        order_each(r, format("%s = %s;", lane_of(r, "weft_l"),
                                             reducer_identity(r->reducer, r->section->scalar, r->type))));
    return lanes_visit(t, used, "", text_indent(body->str));
}

const char *order_lanes_run(const order *o, const team *t, const char *step, const char *iteration)
{
    GString *loads = text_new(), *stores = text_new();
    EACH (ordered, r, o->reductions) {
        const char *own = format("weft_own%u[weft_i]", r->arg), *lane = lane_of(r, "weft_l");
        g_string_append(loads, order_each(r, format("%s = %s;", own, lane)));
        g_string_append(stores, order_each(r, format("%s = %s;", lane, own)));
    }
    return lanes_visit(t, "weft_run", step,
                       format("%s%s%s", text_indent(loads->str), iteration, text_indent(stores->str)));
}

/* The lanes from `used` on hold the identity, so leaving them out changes nothing. */
const char *order_lanes_combine(const order *o, const team *t, const char *used)
{
    GString *body = text_new();
    EACH (ordered, r, o->reductions) {
        const char *own = lane_of(r, "weft_l"), *other = lane_of(r, "weft_l + weft_half");
        g_string_append(body,
                        order_each(r, format("%s = %s;", own,
                                             reducer_combine(r->reducer, r->section->scalar, own, other))));
    }
    const char *halving = format(
        "%1$sconst long weft_pairs = %2$s - weft_half < weft_half ? %2$s - weft_half : weft_half;\n%3$s",
        t->barrier, used, lanes_visit(t, "weft_pairs", "", text_indent(body->str)));
    return format("for (weft_half = %d; weft_half; weft_half /= 2) {\n%s}\n", ORDER_LANES / 2,
                  text_indent(halving));
}
