/* Edits that make the C of a generated kernel round on the CPU as it does on a device. */
#include "host/host.h"
#include "model/simd.h"
#include "model/spelling.h"
#include "text/token.h"

static bool compiler_defines(const char *preprocessed, const char *definition)
{
    return strstr(preprocessed, format("\n#define %s\n", definition));
}

/* Before 12.3, GCC 12's vectoriser fuses products with alternating additions and subtractions even under
 * -ffp-contract=off (its bug 107647). A barrier round each product hides the pattern from it. */
bool compiler_fuses_regardless(const char *preprocessed)
{
    return compiler_defines(preprocessed, "__GNUC__ 12") &&
           compiler_defines(preprocessed, "__FP_FAST_FMA 1") &&
           (compiler_defines(preprocessed, "__GNUC_MINOR__ 1") ||
            compiler_defines(preprocessed, "__GNUC_MINOR__ 2"));
}

static void text_insert(host *h, size_t offset, const char *text)
{
    source_edit(h->source, offset, offset, text);
}

static void products_separate(host *h, const list *products)
{
    EACH (node, n, h->fuses_regardless ? products : NULL) {
        if (!g_hash_table_add(h->defined, format("product %zu %zu", n->begin, n->end))) continue;
        if (node_is_binary(n, "*")) {
            text_insert(h, n->begin, " __builtin_assoc_barrier(");
            text_insert(h, n->end, ")");
            continue;
        }
        token sign = token_read(h->source->text + node_child(n, 0)->end);
        text_insert(h, n->begin, " __extension__({ __auto_type weft_factor = &(");
        source_edit(h->source, (size_t)(sign.begin - h->source->text), (size_t)(sign.end - h->source->text),
                    "); *weft_factor = __builtin_assoc_barrier(*weft_factor * (");
        text_insert(h, n->end, ")); })");
    }
}

static const char *node_spell(const node *n, void *within)
{
    return spelling_of(n, within);
}

/* GCC would unroll a short loop before it has vectorised it. */
static const char *gcc_hint(int lanes)
{
    return format("#pragma GCC ivdep\n#pragma GCC unroll %d\n", MAX(1, lanes / 2));
}

static const char *no_hint(int lanes)
{
    (void)lanes;
    return "";
}

/* The loop's first clause and its body stay where they are, with their own edits. */
static void simd_rewrite(host *h, const simd_loop *s)
{
    const node *n = s->statement, *start = node_child(n, 0), *body = node_last(n);
    source_edit(h->source, s->pragma_begin, s->pragma_end, "");
    if (!s->sums->len) return;
    EACH (simd_sum, sum, s->sums) reducer_helper_define(h, sum->reducer, sum->reference->type);
    simd_hint *hint = h->from_gcc ? gcc_hint : no_hint;
    const char *head = simd_head(s, hint, node_spell, task_around(n)),
               *tail = simd_tail(s, hint, node_spell, task_around(n));
    size_t last = node_statement_end(n) - 1;
    source_edit(h->source, n->begin, start->begin, "{ ");
    source_edit(h->source, start->end, body->begin,
                source_generated(h->source, n->begin, format(";\n%s", head)));
    source_edit(
        h->source, last, last + 1,
        format("%c%s", h->source->text[last], source_generated(h->source, last, format("%s}", tail))));
}

void rounding_match(host *h, const gen_unit *unit)
{
    products_separate(h, unit->products);
    EACH (simd_loop, s, unit->simd_loops) simd_rewrite(h, s);
    EACH (atomic_statement, a, unit->atomics) atomic_write(h, a);
}
