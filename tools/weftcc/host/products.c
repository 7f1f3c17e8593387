/* Before 12.3, GCC 12's vectoriser fuses products with alternating additions and subtractions even under
 * -ffp-contract=off (its bug 107647). A barrier round each product hides the pattern from it. */
#include "host/host.h"
#include "text/token.h"

static bool compiler_defines(const char *preprocessed, const char *definition)
{
    return strstr(preprocessed, format("\n#define %s\n", definition));
}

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

void products_separate(host *h, const list *products)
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
