#include "model/simd.h"

#include "model/pragma.h"
#include "text/token.h"

enum { FEW_LANES = 8, MANY_LANES = 16 };

static const node *reference_find(const node *statement, const char *name)
{
    WALK (n, node_last(statement)) {
        if (n->variable && !node_holds(statement, n->variable->offset) && same(n->variable->name, name))
            return n;
    }
    return NULL;
}

/* The lanes need the number of iterations in advance. */
static bool loop_is_steady(const loop *l)
{
    const node *bounds[] = {l->limit, l->step};
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        WALK (n, bounds[i]) {
            if (operator_assigns(node_operator(n)) ||
                (n->variable && variable_changes_in(n->variable, l->body)))
                return false;
        }
    }
    return !variable_changes_in(l->counter, l->body);
}

/* Reads `OP: a, b)`. False for anything but a built-in operator and plain variables. */
static bool reduction_read(simd_loop *s, token t)
{
    const reducer *r = reducer_find(token_is(t, "-") ? "+" : token_text(t));
    t = token_read(t.end);
    if (!r || !token_is(t, ":")) return false;
    do {
        t = token_read(t.end);
        const node *n = reference_find(s->statement, token_text(t));
        if (n && !type_is_floating(n->type) && !type_is_integer(n->type)) return false;
        if (n && type_is_floating(n->type)) list_add(s->sums, NEW((simd_sum){n, r}));
        t = token_read(t.end);
    } while (token_is(t, ","));
    return token_is(t, ")");
}

simd_loop *simd_read(const node *statement)
{
    const foreign_pragma *p = pragma_before(statement);
    if (!p || !same(p->name, "omp simd")) return NULL;
    simd_loop *s =
        NEW((simd_loop){statement, p->begin, p->end, false, loop_recognise(statement), list_new()});
    bool is_understood = s->loop && loop_is_steady(s->loop);
    for (token t = token_read(p->rest); t.kind != TOKEN_END; t = token_read(t.end)) {
        if (!token_is(t, "reduction")) continue;
        s->reduces = true;
        is_understood &= reduction_read(s, token_read(token_read(t.end).end));
    }
    if (!is_understood) s->sums = list_new();
    return s;
}

/* Many lanes fill the widest vectors, and few cost less in a loop that may be short. */
static int lanes_count(const simd_loop *s)
{
    long limit;
    return node_integer(s->loop->limit, &limit) && limit && limit % MANY_LANES == 0 ? MANY_LANES : FEW_LANES;
}

const char *simd_head(const simd_loop *s, simd_hint *hint, node_printer *print, void *context)
{
    const loop *l = s->loop;
    const node *step = node_child(s->statement, 2);
    const char *bounds[] = {print(node_child(node_strip(step), 0), context),
                            format("(%s)", print(l->limit, context)),
                            l->step ? format("(%s)", print(l->step, context)) : NULL};
    int lanes = lanes_count(s);
    GString *text = text_new(), *loads = text_new();
    text_add(text, "const unsigned long weft_turns = %s;\nunsigned long weft_turn;\nint weft_lane;\n",
             loop_count(l, bounds, "unsigned long"));
    EACH (simd_sum, sum, s->sums) {
        CXType type = sum->reference->type;
        const char *name = type_floating_name(type), *own = print(sum->reference, context);
        text_add(text,
                 "%1$s weft_before%2$zu = %3$s, weft_sums%2$zu[%4$d];\n"
                 "for (weft_lane = 0; weft_lane < %4$d; weft_lane++) weft_sums%2$zu[weft_lane] = %5$s;\n",
                 name, INDEX(sum), own, lanes, reducer_identity(sum->reducer, type, name));
        text_add(loads, "        %s = weft_sums%zu[weft_lane];\n", own, INDEX(sum));
    }
    text_add(text,
             "for (weft_turn = 0; weft_turn < weft_turns; weft_turn += %1$d) {\n"
             "    const int weft_width = weft_turns %% %1$d && weft_turns - weft_turn < %1$d ? weft_turns %% "
             "%1$d : %1$d;\n"
             "%2$s    for (weft_lane = 0; weft_lane < weft_width; weft_lane++, %3$s) {\n%4$s        do ",
             lanes, hint(lanes), print(step, context), loads->str);
    return text->str;
}

const char *simd_tail(const simd_loop *s, simd_hint *hint, node_printer *print, void *context)
{
    GString *stores = text_new(), *ends = text_new();
    EACH (simd_sum, sum, s->sums) {
        CXType type = sum->reference->type;
        const char *own = print(sum->reference, context), *sums = format("weft_sums%zu", INDEX(sum)),
                   *lane = format("%s[weft_lane]", sums);
        text_add(stores, "        %s = %s;\n", lane, own);
        for (int half = lanes_count(s) / 2; half; half /= 2)
            text_add(ends, "%sfor (weft_lane = 0; weft_lane < %d; weft_lane++) %s = %s;\n", hint(half), half,
                     lane,
                     reducer_combine(sum->reducer, type, lane, format("%s[weft_lane + %d]", sums, half)));
        text_add(
            ends, "%s = %s;\n", own,
            reducer_combine(sum->reducer, type, format("weft_before%zu", INDEX(sum)), format("%s[0]", sums)));
    }
    return format(" while (0);\n%s    }\n}\n%s", stores->str, ends->str);
}
