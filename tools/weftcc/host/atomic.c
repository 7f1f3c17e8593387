/* The CPU's form of an atomic statement, which needs no OpenMP. */
#include "host/host.h"
#include "model/spelling.h"

void atomic_write(host *h, const atomic_statement *a)
{
    const node *n = a->statement;
    if (!a->target || !g_hash_table_add(h->defined, format("atomic %zu", n->begin))) return;
    const task *within = task_around(n);
    GString *code = text_new();
    text_add(code,
             "__auto_type weft_target = &(%s); __auto_type weft_operand = +(%s); "
             "__typeof__((void)0, *weft_target) weft_old, weft_new; "
             "__atomic_load(weft_target, &weft_old, __ATOMIC_ORDER); ",
             spelling_of(a->target, within), a->value ? spelling_of(a->value, within) : "1");
    if (a->operation)
        text_add(code,
                 "do weft_new = %s; while (!__atomic_compare_exchange(weft_target, &weft_old, &weft_new, 1, "
                 "__ATOMIC_ORDER, __ATOMIC_ORDER)); ",
                 atomic_combine(a, "weft_old", "weft_operand"));
    if (a->result)
        text_add(code, "%s = weft_%s; ", spelling_of(a->result, within), a->captures_old ? "old" : "new");
    /* The text is past the preprocessor. */
    g_string_replace(code, "__ATOMIC_ORDER", format("%d", __ATOMIC_SEQ_CST), 0);
    const char *whole =
        format(n->kind == CXCursor_CompoundStmt ? "{ %s}" : "__extension__({ %s(void)0; })", code->str);
    if (a->pragma) source_edit(h->source, a->pragma->begin, a->pragma->end, "");
    source_edit(h->source, n->begin, n->end, source_generated(h->source, n->begin, whole));
}
