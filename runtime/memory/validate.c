#include "runtime/memory/validate.h"

const char *directory_find_fault(struct shape_map *pieces, struct shape_index *downloads, uintptr_t fetching)
{
    for (size_t i = 0; i < downloads->all.count; i++)
        if (index_search(downloads, &downloads->all.at[i]->shape) != 1)
            return "two downloads write the same byte";
    for (size_t i = 0; i < map_count(pieces); i++) {
        const struct piece *piece = map_piece(pieces, i);
        const struct shape *shape = &piece->entry.shape;
        if (map_search(pieces, shape) != 1) return "a byte is listed twice";
        if (piece->value == 0) return "bytes are listed that no space holds";
        if (!(piece->value & fetching)) continue;
        if (piece->value & SPACE_HOST) return "bytes that the host has are being fetched";
        if (index_search(downloads, shape) != 1 || !shape_contains(&downloads->hits.at[0]->shape, shape))
            return "bytes are being fetched, but no download brings them";
    }
    return NULL;
}
