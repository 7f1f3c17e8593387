/* In place of symbols.c, where there is no libdw. */
#include "tools/weft/trace/symbols.h"

#include <err.h>

GHashTable *symbols_create(void)
{
    return g_hash_table_new(NULL, NULL);
}

struct symbol symbols_find(GHashTable *binaries, G_GNUC_UNUSED const char *path,
                           G_GNUC_UNUSED uint64_t address, G_GNUC_UNUSED bool is_call,
                           G_GNUC_UNUSED uint64_t traced)
{
    if (g_hash_table_add(binaries, NULL))
        warnx("warning: this build has no libdw, so OpenMP's tasks and regions are named by their offsets");
    return (struct symbol){0};
}
