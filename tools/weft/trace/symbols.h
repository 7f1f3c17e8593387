/* What the binaries of a traced OpenMP program say about its functions. */
#ifndef WEFT_TOOL_SYMBOLS_H
#define WEFT_TOOL_SYMBOLS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The texts are the binary's own bytes, or NULL where it does not tell. */
struct symbol {
    char *function; /* the one in the source that holds the construct */
    char *file;
    uint32_t line;
};

/* Keeps each binary open. */
GHashTable *symbols_create(void);
/* For the code at that address of the file, which starts a function unless it `is_call`. The trace was begun
 * at `traced`, in ns since 1970. Says once for each binary if it is gone or has changed. The caller frees the
 * texts. */
struct symbol symbols_find(GHashTable *binaries, const char *path, uint64_t address, bool is_call,
                           uint64_t traced);

#endif
