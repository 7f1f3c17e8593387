#include "runtime/shape/index.h"

/* Past this many grids, tiles share those of intervals, which bounds what a search visits. */
enum { MAX_TILE_GRIDS = 32, MAX_GRIDS = MAX_TILE_GRIDS + 64 };

struct index_grid {
    size_t pitch; /* 0 if it has a single column */
    unsigned row_shift, column_shift;
    size_t count;
    uintptr_t lowest, highest; /* first bytes lie in between */
};

static unsigned shift_to_hold(size_t bytes)
{
    return bytes <= 1 ? 0 : (unsigned)size_min(63, 64 - (size_t)__builtin_clzll(bytes - 1));
}

static struct index_entry **bucket_of(const struct shape_index *index, struct index_cell cell)
{
    /* Rows that follow each other get buckets that do, so a sweep through memory stays in cache. */
    uint64_t mixed =
        ((uint64_t)cell.column << 8 ^ cell.grid ^ (uint64_t)(cell.row >> 3) << 20) * 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9;
    return &index->buckets[((mixed >> 32) + cell.row) & (index->bucket_count - 1)];
}

static void link_entry(struct shape_index *index, struct index_entry *entry)
{
    struct index_entry **bucket = bucket_of(index, entry->cell);
    entry->next_in_bucket = *bucket;
    *bucket = entry;
}

bool index_reserve(struct shape_index *index, size_t more)
{
    size_t count = index->all.count + more;
    if (!vector_reserve(&index->all, count) || !vector_reserve(&index->hits, count) ||
        !vector_reserve(&index->grids, size_min(index->grids.count + more, MAX_GRIDS)))
        return false;
    if (2 * count <= index->bucket_count) return true;

    size_t bucket_count = (size_t)4 << shift_to_hold(count);
    assert(bucket_count > 0);
    struct index_entry **buckets = calloc(bucket_count, sizeof(struct index_entry *));
    if (!buckets) return false;
    free(index->buckets);
    index->buckets = buckets;
    index->bucket_count = bucket_count;
    for (size_t i = 0; i < index->all.count; i++) link_entry(index, index->all.at[i]);
    return true;
}

/* Whether all runs start at the same remainder of `pitch`. */
static bool is_aligned_to(const struct shape *shape, size_t pitch)
{
    return (shape->row_pitch == pitch || shape->row_pitch % pitch == 0) &&
           (shape->planes == 1 || shape->plane_pitch % pitch == 0);
}

static uint32_t grid_for(struct shape_index *index, const struct shape *shape, bool as_tile)
{
    struct index_grid wanted = {.row_shift = shift_to_hold(shape_end(shape) - shape->base),
                                .lowest = UINTPTR_MAX};
    if (as_tile) {
        wanted.pitch = shape->row_pitch;
        wanted.column_shift = shift_to_hold(shape->run);
    }
    size_t vacant = index->grids.count, tile_grids = 0;
    for (size_t i = 0; i < index->grids.count; i++) {
        const struct index_grid *grid = &index->grids.at[i];
        if (grid->count == 0) {
            vacant = i;
        } else if (grid->row_shift == wanted.row_shift && grid->pitch == wanted.pitch &&
                   grid->column_shift == wanted.column_shift) {
            return (uint32_t)i;
        } else {
            tile_grids += grid->pitch != 0;
        }
    }
    if (as_tile && tile_grids == MAX_TILE_GRIDS) return grid_for(index, shape, false);
    if (vacant == index->grids.count) index->grids.count++;
    index->grids.at[vacant] = wanted;
    return (uint32_t)vacant;
}

bool index_insert(struct shape_index *index, struct index_entry *entry)
{
    if (!index_reserve(index, 1)) return false;
    const struct shape *shape = &entry->shape;
    bool as_tile = shape->run <= shape->row_pitch / 8 && shape->row_pitch <= UINT32_MAX &&
                   is_aligned_to(shape, shape->row_pitch);
    uint32_t number = grid_for(index, shape, as_tile);
    struct index_grid *grid = &index->grids.at[number];
    grid->count++;
    grid->lowest = size_min(grid->lowest, shape->base);
    grid->highest = size_max(grid->highest, shape->base);

    uint32_t column = grid->pitch ? (uint32_t)(shape->base % grid->pitch >> grid->column_shift) : 0;
    entry->cell = (struct index_cell){shape->base >> grid->row_shift, column, number};
    entry->position = index->all.count;
    vector_push_reserved(&index->all, entry);
    link_entry(index, entry);
    return true;
}

void index_remove(struct shape_index *index, struct index_entry *entry)
{
    struct index_entry **link = bucket_of(index, entry->cell);
    while (*link != entry) link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
    index->grids.at[entry->cell.grid].count--;

    struct index_entry *last = index->all.at[--index->all.count];
    index->all.at[entry->position] = last;
    last->position = entry->position;
    if (index->all.count == 0) index->grids.count = 0;
}

static void consider(struct shape_index *index, struct index_entry *entry, const struct shape *shape)
{
    index->effort++;
    if (shape_bounds_meet(&entry->shape, shape) && shape_overlaps(&entry->shape, shape))
        vector_push_reserved(&index->hits, entry);
}

/* The columns from which a shape of this grid could reach `shape`: `count` of `total`, wrapping round. */
struct columns {
    size_t first, count, total;
};

static struct columns columns_near(const struct index_grid *grid, const struct shape *shape)
{
    if (grid->pitch == 0) return (struct columns){0, 1, 1};
    size_t width = (size_t)1 << grid->column_shift, total = (grid->pitch - 1) / width + 1;
    if (shape->run + 3 * width >= grid->pitch || !is_aligned_to(shape, grid->pitch))
        return (struct columns){0, total, total};
    size_t start = shape->base % grid->pitch;
    size_t first = (start + grid->pitch - (width - 1)) % grid->pitch >> grid->column_shift;
    size_t last = (start + shape->run - 1) % grid->pitch >> grid->column_shift;
    return (struct columns){first, last >= first ? last - first + 1 : last + total - first + 1, total};
}

/* Gives up, with false, if a look at every entry would be quicker. */
static bool search_grid(struct shape_index *index, uint32_t number, const struct shape *shape)
{
    const struct index_grid *grid = &index->grids.at[number];
    size_t reach = grid->row_shift == 63 ? SIZE_MAX : ((size_t)1 << grid->row_shift) - 1;
    uintptr_t lowest = size_max(grid->lowest, shape->base - size_min(shape->base, reach));
    uintptr_t highest = size_min(grid->highest, shape_end(shape) - 1);
    if (grid->count == 0 || lowest > highest) return true;

    struct columns columns = columns_near(grid, shape);
    size_t first_row = lowest >> grid->row_shift, rows = (highest >> grid->row_shift) - first_row + 1, cells;
    if (__builtin_mul_overflow(rows, columns.count, &cells) || cells > index->all.count + 4) return false;
    index->effort += cells;
    for (size_t i = 0, column = columns.first; i < columns.count; i++) {
        for (size_t row = first_row; row < first_row + rows; row++) {
            struct index_cell cell = {row, (uint32_t)column, number};
            for (struct index_entry *entry = *bucket_of(index, cell); entry; entry = entry->next_in_bucket)
                if (entry->cell.row == row && entry->cell.column == column && entry->cell.grid == number)
                    consider(index, entry, shape);
        }
        if (++column == columns.total) column = 0;
    }
    return true;
}

size_t index_search(struct shape_index *index, const struct shape *shape)
{
    index->hits.count = 0;
    for (uint32_t number = 0; number < index->grids.count; number++) {
        if (search_grid(index, number, shape)) continue;
        index->hits.count = 0;
        for (size_t i = 0; i < index->all.count; i++) consider(index, index->all.at[i], shape);
        break;
    }
    return index->hits.count;
}

void index_free(struct shape_index *index)
{
    free(index->all.at);
    free(index->hits.at);
    free(index->grids.at);
    free(index->buckets);
    *index = (struct shape_index){0};
}
