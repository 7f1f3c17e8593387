/* Gives a value to each of some bytes, as disjoint pieces that keep their strided shapes. */
#ifndef WEFT_SHAPE_MAP_H
#define WEFT_SHAPE_MAP_H

#include "runtime/shape/index.h"

struct piece {
    struct index_entry entry;
    uintptr_t value;
    void *owner; /* NULL unless the map's user sets it; the parts of a piece keep it */
};

/* All zeros is an empty map. Functions return false if memory ran out, and then no byte outside
 * their shape has changed its value. */
struct shape_map {
    struct shape_index index;
    VECTOR(struct piece *) carved;
};

static inline size_t map_count(const struct shape_map *map)
{
    return map->index.all.count;
}

/* Removing piece i disturbs only the pieces after it. */
static inline struct piece *map_piece(const struct shape_map *map, size_t i)
{
    return container_of(map->index.all.at[i], struct piece, entry);
}

/* Returns how many pieces overlap the shape; map_hit gives them. */
static inline size_t map_search(struct shape_map *map, const struct shape *shape)
{
    return index_search(&map->index, shape);
}

static inline struct piece *map_hit(const struct shape_map *map, size_t i)
{
    return container_of(map->index.hits.at[i], struct piece, entry);
}

/* Cuts pieces along the shape's edge, and lists those inside it in `carved`. */
bool map_carve(struct shape_map *map, const struct shape *shape);
/* The same, but first gives `value` to the shape's bytes that have none. */
bool map_cover(struct shape_map *map, const struct shape *shape, uintptr_t value);
/* Returns the one piece that the shape has become, or NULL. */
struct piece *map_assign(struct shape_map *map, const struct shape *shape, uintptr_t value);
bool map_erase(struct shape_map *map, const struct shape *shape);
void map_remove(struct shape_map *map, struct piece *piece);
void map_free(struct shape_map *map);

#endif
