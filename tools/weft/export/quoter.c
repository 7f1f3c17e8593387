#include "tools/weft/export/formats.h"

const char *quoted(struct quoter *quoter, const char *text)
{
    if (!quoter->known) quoter->known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    char *result = g_hash_table_lookup(quoter->known, text);
    if (!result) g_hash_table_insert(quoter->known, (void *)text, result = quoter->quote(text));
    return result;
}

void quoter_clear(struct quoter *quoter)
{
    g_clear_pointer(&quoter->known, g_hash_table_unref);
}
