#include "runtime/shape/map.h"

static struct piece *map_add(struct shape_map *map, const struct shape *shape, uintptr_t value)
{
    struct piece *piece = malloc(sizeof *piece);
    if (!piece) return NULL;
    piece->entry.shape = *shape;
    piece->value = value;
    piece->owner = NULL;
    if (index_insert(&map->index, &piece->entry)) return piece;
    free(piece);
    return NULL;
}

void map_remove(struct shape_map *map, struct piece *piece)
{
    index_remove(&map->index, &piece->entry);
    free(piece);
}

struct cutter {
    struct shape_sink sink;
    struct shape_map *map;
    uintptr_t value;
    void *owner;
};

static bool cutter_take(struct shape_sink *sink, const struct shape *part, bool inside)
{
    struct cutter *cutter = container_of(sink, struct cutter, sink);
    struct piece *piece = map_add(cutter->map, part, cutter->value);
    if (piece) piece->owner = cutter->owner;
    return piece && (!inside || vector_push(&cutter->map->carved, piece));
}

static bool piece_cut(struct shape_map *map, struct piece *piece, const struct shape *knife)
{
    if (shape_contains(knife, &piece->entry.shape)) return vector_push(&map->carved, piece);

    size_t count = map_count(map);
    struct cutter cutter = {{cutter_take}, map, piece->value, piece->owner};
    if (shape_split(&piece->entry.shape, knife, &cutter.sink)) {
        map_remove(map, piece);
        return true;
    }
    while (map_count(map) > count) map_remove(map, map_piece(map, map_count(map) - 1));
    return false;
}

bool map_carve(struct shape_map *map, const struct shape *shape)
{
    map->carved.count = 0;
    size_t hits = map_search(map, shape);
    for (size_t i = 0; i < hits; i++)
        if (!piece_cut(map, map_hit(map, i), shape)) return false;
    return true;
}

bool map_cover(struct shape_map *map, const struct shape *shape, uintptr_t value)
{
    if (!map_carve(map, shape)) return false;
    size_t covered = 0;
    for (size_t i = 0; i < map->carved.count; i++) covered += shape_bytes(&map->carved.at[i]->entry.shape);
    if (covered == shape_bytes(shape)) return true;

    struct cutter filler = {{cutter_take}, map, value, NULL};
    if (covered == 0) return cutter_take(&filler.sink, shape, true);
    struct shape_map gaps = {0};
    bool ok = map_add(&gaps, shape, value);
    for (size_t i = 0; ok && i < map->carved.count; i++)
        ok = map_erase(&gaps, &map->carved.at[i]->entry.shape);
    for (size_t i = 0; ok && i < map_count(&gaps); i++)
        ok = cutter_take(&filler.sink, &map_piece(&gaps, i)->entry.shape, true);
    map_free(&gaps);
    return ok;
}

static void remove_carved(struct shape_map *map)
{
    while (map->carved.count) map_remove(map, map->carved.at[--map->carved.count]);
}

struct piece *map_assign(struct shape_map *map, const struct shape *shape, uintptr_t value)
{
    if (!map_carve(map, shape)) return NULL;
    if (map->carved.count == 1 && shape_equal(&map->carved.at[0]->entry.shape, shape)) {
        map->carved.at[0]->value = value;
        return map->carved.at[0];
    }
    struct piece *piece = map_add(map, shape, value);
    if (piece) remove_carved(map);
    return piece;
}

bool map_erase(struct shape_map *map, const struct shape *shape)
{
    if (!map_carve(map, shape)) return false;
    remove_carved(map);
    return true;
}

void map_free(struct shape_map *map)
{
    for (size_t i = 0; i < map_count(map); i++) free(map_piece(map, i));
    index_free(&map->index);
    vector_free(&map->carved);
}
