/* The invariants of the directory, for builds with assertions. */
#ifndef WEFT_MEMORY_VALIDATE_H
#define WEFT_MEMORY_VALIDATE_H

#include "runtime/memory/directory.h"

/* Returns what is wrong, or NULL. `fetching` is the bit of the pieces that are being downloaded. */
const char *directory_find_fault(struct shape_map *pieces, struct shape_index *downloads, uintptr_t fetching);

#endif
