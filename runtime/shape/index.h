/* Finds which of many shapes overlap a given one, usually in constant time.
 *
 * Shapes of like size and pitch form a grid, whose cells are as large as they are: in address, and for
 * tiles and boxes also in their place along a row and within a plane. Each shape is hashed under the cell of
 * its first byte, so a search probes the few cells of each grid from which a shape could reach it.
 *
 * Entries are filed in grids only once a search needs that: not while they are few, nor while every search
 * lies beyond them all. */
#ifndef WEFT_SHAPE_INDEX_H
#define WEFT_SHAPE_INDEX_H

#include "runtime/base/vector.h"
#include "runtime/shape/shape.h"

struct index_cell {
    uintptr_t row;
    uint32_t column, grid;
};

/* Embedded in its owner, which sets `shape` and leaves it alone while the entry is in an index. */
struct index_entry {
    struct shape shape;
    struct index_cell cell;
    struct index_entry *next_in_bucket;
    size_t position;
};

/* All zeros is an empty index. */
struct shape_index {
    VECTOR(struct index_entry *) all;
    VECTOR(struct index_entry *) hits; /* of the last search; has room for all, so searches cannot fail */
    VECTOR(struct index_grid) grids;
    struct index_entry **buckets;
    size_t bucket_count;
    size_t filed;         /* so many of `all`, from the first, are in grids */
    uintptr_t start, end; /* all entries lie in between */
    size_t effort;        /* cells and entries that searches have looked at */
};

/* Makes sure that the next `more` insertions succeed. */
bool index_reserve(struct shape_index *index, size_t more);
bool index_insert(struct shape_index *index, struct index_entry *entry);
/* Moves the last of `all` into the entry's position, and leaves `hits` as it is. */
void index_remove(struct shape_index *index, struct index_entry *entry);
/* Fills `hits` and returns their number. */
size_t index_search(struct shape_index *index, const struct shape *shape);
/* Files the entries, after which the index stays as it is. False if memory ran out. */
bool index_seal(struct shape_index *index);
/* Whether a search of a sealed index would hit. It writes nothing, so threads need no lock. */
bool index_meets(const struct shape_index *index, const struct shape *shape);
/* Leaves the entries to their owners. */
void index_free(struct shape_index *index);

#endif
