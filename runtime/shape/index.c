#include "runtime/shape/index.h"

/* Past this many grids, tiles share those of intervals, which bounds what a search visits. */
enum { MAX_TILE_GRIDS = 32, MAX_GRIDS = MAX_TILE_GRIDS + 64 };

/* So few are quicker to look at than their cells. */
enum { FEW_ENTRIES = 8 };

/* Divides the remainders of an address by `pitch` into columns, 2^shift wide. With pitch 0 there is one. */
struct axis {
    size_t pitch;
    unsigned shift;
};

enum { ALONG_ROWS, ALONG_PLANES, AXES };
enum { MARK_WORDS = 16, MARKS = 64 * MARK_WORDS };

struct index_grid {
    struct axis axes[AXES];
    unsigned row_shift, mark_shift;
    size_t count;
    uintptr_t lowest, highest; /* first bytes lie in between */
    /* A bit for each 2^mark_shift columns along rows, set once one is used. Thin halos use few of many. */
    uint64_t marks[MARK_WORDS];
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

/* How many consecutive remainders of `pitch` hold all the shape's bytes, at most. */
static size_t extent_along(const struct shape *shape, size_t pitch)
{
    size_t extent = shape->run;
    if (shape->row_pitch != pitch && (shape->row_pitch < pitch || shape->row_pitch % pitch != 0))
        extent += (shape->rows - 1) * shape->row_pitch;
    if (shape->planes > 1 && shape->plane_pitch != pitch && shape->plane_pitch % pitch != 0)
        extent += (shape->planes - 1) * shape->plane_pitch;
    return extent;
}

/* Only an axis with several columns is worth its probes. A column along planes is wider than a row, so a
 * grid has no more pairs of columns than a pitch has bytes, and 32 bits number them. */
static struct axis axis_for(const struct shape *shape, size_t pitch)
{
    if (pitch == 0 || pitch > INT32_MAX || extent_along(shape, pitch) > pitch / 8) return (struct axis){0};
    return (struct axis){pitch, shift_to_hold(extent_along(shape, pitch))};
}

static bool axes_equal(struct axis a, struct axis b)
{
    return a.pitch == b.pitch && a.shift == b.shift;
}

static uint32_t column_of(struct axis axis, uintptr_t address)
{
    return axis.pitch ? (uint32_t)(address % axis.pitch >> axis.shift) : 0;
}

static uint32_t columns_along(struct axis axis)
{
    return axis.pitch ? (uint32_t)((axis.pitch - 1) >> axis.shift) + 1 : 1;
}

static bool is_for_tiles(const struct index_grid *grid)
{
    return grid->axes[ALONG_ROWS].pitch || grid->axes[ALONG_PLANES].pitch;
}

/* A grid of boxes also takes their faces, and boxes a little smaller. In grids of their own, faces would have
 * such thin cells that a search for a box would probe hundreds. */
static bool grid_adopts(const struct index_grid *grid, const struct shape *shape, unsigned row_shift)
{
    if (!grid->axes[ALONG_PLANES].pitch || row_shift > grid->row_shift) return false;
    int thin_sides = row_shift + 1 < grid->row_shift;
    for (const struct axis *axis = grid->axes; axis != grid->axes + AXES; axis++) {
        unsigned shift = axis->pitch ? shift_to_hold(extent_along(shape, axis->pitch)) : 0;
        if (shift > axis->shift) return false;
        thin_sides += shift + 1 < axis->shift;
    }
    return thin_sides <= 1;
}

static uint32_t grid_for(struct shape_index *index, const struct shape *shape, bool as_tile)
{
    struct index_grid wanted = {.row_shift = shift_to_hold(shape_end(shape) - shape->base),
                                .lowest = UINTPTR_MAX};
    if (as_tile) {
        wanted.axes[ALONG_ROWS] = axis_for(shape, shape->row_pitch);
        wanted.axes[ALONG_PLANES] = axis_for(shape, shape->plane_pitch);
    }
    size_t vacant = index->grids.count, tile_grids = 0;
    for (size_t i = 0; i < index->grids.count; i++) {
        const struct index_grid *grid = &index->grids.at[i];
        if (grid->count == 0) {
            vacant = i;
        } else if ((grid->row_shift == wanted.row_shift &&
                    axes_equal(grid->axes[ALONG_ROWS], wanted.axes[ALONG_ROWS]) &&
                    axes_equal(grid->axes[ALONG_PLANES], wanted.axes[ALONG_PLANES])) ||
                   (as_tile && grid_adopts(grid, shape, wanted.row_shift))) {
            return (uint32_t)i;
        } else {
            tile_grids += is_for_tiles(grid);
        }
    }
    if (is_for_tiles(&wanted) && tile_grids == MAX_TILE_GRIDS) return grid_for(index, shape, false);
    if (vacant == index->grids.count) index->grids.count++;
    wanted.mark_shift = shift_to_hold(columns_along(wanted.axes[ALONG_ROWS]) / MARKS + 1);
    index->grids.at[vacant] = wanted;
    return (uint32_t)vacant;
}

static void file_entry(struct shape_index *index, struct index_entry *entry)
{
    const struct shape *shape = &entry->shape;
    uint32_t number = grid_for(index, shape, !shape_is_interval(shape));
    struct index_grid *grid = &index->grids.at[number];
    grid->count++;
    grid->lowest = size_min(grid->lowest, shape->base);
    grid->highest = size_max(grid->highest, shape->base);

    uint32_t x = column_of(grid->axes[ALONG_ROWS], shape->base), mark = x >> grid->mark_shift;
    uint32_t column =
        x + column_of(grid->axes[ALONG_PLANES], shape->base) * columns_along(grid->axes[ALONG_ROWS]);
    grid->marks[mark / 64] |= UINT64_C(1) << mark % 64;
    entry->cell = (struct index_cell){shape->base >> grid->row_shift, column, number};
    link_entry(index, entry);
}

/* If memory runs out, no entry is filed any more, and searches look at them all. */
static bool file_all(struct shape_index *index)
{
    size_t count = index->all.count, bucket_count = index->bucket_count;
    if (index->filed == count) return true;
    bool has_grids =
        vector_reserve(&index->grids, size_min(index->grids.count + count - index->filed, MAX_GRIDS));
    if (!has_grids || 2 * count > bucket_count) {
        bucket_count = (size_t)4 << shift_to_hold(count);
        assert(bucket_count > 0);
        free(index->buckets);
        index->buckets = has_grids ? calloc(bucket_count, sizeof(struct index_entry *)) : NULL;
        if (!index->buckets) {
            index->bucket_count = index->grids.count = index->filed = 0;
            return false;
        }
        index->bucket_count = bucket_count;
        for (size_t i = 0; i < index->filed; i++) link_entry(index, index->all.at[i]);
    }
    while (index->filed < count) file_entry(index, index->all.at[index->filed++]);
    return true;
}

bool index_reserve(struct shape_index *index, size_t more)
{
    size_t count = index->all.count + more;
    return vector_reserve(&index->all, count) && vector_reserve(&index->hits, count);
}

bool index_insert(struct shape_index *index, struct index_entry *entry)
{
    if (!index_reserve(index, 1)) return false;
    uintptr_t start = entry->shape.base, end = shape_end(&entry->shape);
    index->start = index->all.count ? size_min(index->start, start) : start;
    index->end = index->all.count ? size_max(index->end, end) : end;
    entry->position = index->all.count;
    vector_push_reserved(&index->all, entry);
    return true;
}

void index_remove(struct shape_index *index, struct index_entry *entry)
{
    /* The last entry takes its position, so that must be filed if this one is. */
    if (entry->position < index->filed && file_all(index)) {
        struct index_entry **link = bucket_of(index, entry->cell);
        while (*link != entry) link = &(*link)->next_in_bucket;
        *link = entry->next_in_bucket;
        index->grids.at[entry->cell.grid].count--;
        if (--index->filed == 0) index->grids.count = 0;
    }
    struct index_entry *last = index->all.at[--index->all.count];
    index->all.at[entry->position] = last;
    last->position = entry->position;
}

static inline void consider(struct shape_index *index, struct index_entry *entry, const struct shape *shape)
{
    index->effort++;
    if (!shape_overlaps(&entry->shape, shape)) return;
    if (index->hits.at) index->hits.at[index->hits.count] = entry;
    index->hits.count++;
}

/* The columns from which a shape of a grid could reach `shape`: `count` of `total`, wrapping round. */
struct columns {
    uint32_t first, count, total;
};

static struct columns columns_near(struct axis axis, const struct shape *shape)
{
    if (axis.pitch == 0) return (struct columns){0, 1, 1};
    size_t width = (size_t)1 << axis.shift, extent = extent_along(shape, axis.pitch);
    uint32_t total = columns_along(axis);
    if (extent + 3 * width >= axis.pitch) return (struct columns){0, total, total};
    size_t start = shape->base % axis.pitch;
    uint32_t first = column_of(axis, start + axis.pitch - (width - 1)),
             last = column_of(axis, start + extent - 1);
    return (struct columns){first, last >= first ? last - first + 1 : last + (total - first) + 1, total};
}

static uint32_t column_after(const struct columns *columns, uint32_t column)
{
    return column + 1 == columns->total ? 0 : column + 1;
}

/* How many columns from `x` on are known to hold nothing. */
static size_t unused_from(const struct index_grid *grid, uint32_t x)
{
    size_t mark = x >> grid->mark_shift;
    uint64_t ahead = grid->marks[mark / 64] >> mark % 64;
    if (ahead & 1) return 0;
    return ((ahead ? mark + (size_t)__builtin_ctzll(ahead) : (mark | 63) + 1) << grid->mark_shift) - x;
}

static void search_cell(struct shape_index *index, struct index_cell cell, const struct shape *shape)
{
    for (struct index_entry *entry = *bucket_of(index, cell); entry; entry = entry->next_in_bucket)
        if (entry->cell.row == cell.row && entry->cell.column == cell.column && entry->cell.grid == cell.grid)
            consider(index, entry, shape);
}

/* Gives up, with false, if a look at every entry would be quicker. */
static bool search_grid(struct shape_index *index, uint32_t number, const struct shape *shape)
{
    const struct index_grid *grid = &index->grids.at[number];
    size_t reach = grid->row_shift == 63 ? SIZE_MAX : ((size_t)1 << grid->row_shift) - 1;
    uintptr_t lowest = size_max(grid->lowest, shape->base - size_min(shape->base, reach));
    uintptr_t highest = size_min(grid->highest, shape_end(shape) - 1);
    if (grid->count == 0 || lowest > highest) return true;

    struct columns xs = columns_near(grid->axes[ALONG_ROWS], shape),
                   ys = columns_near(grid->axes[ALONG_PLANES], shape);
    size_t first_row = lowest >> grid->row_shift, rows = (highest >> grid->row_shift) - first_row + 1, cells;
    if (__builtin_mul_overflow(rows, ys.count, &cells)) return false;
    for (size_t i = 0, cells_left = index->all.count + 4; i < xs.count;) {
        uint32_t x = (uint32_t)(xs.first + i - (xs.first + i < xs.total ? 0 : xs.total));
        size_t unused = size_min(unused_from(grid, x), xs.total - x);
        i += size_max(unused, 1);
        if (unused) continue;
        if (__builtin_sub_overflow(cells_left, cells, &cells_left)) return false;
        index->effort += cells;
        for (uint32_t j = 0, y = ys.first; j < ys.count; j++, y = column_after(&ys, y))
            for (size_t row = first_row; row < first_row + rows; row++)
                search_cell(index, (struct index_cell){row, x + y * xs.total, number}, shape);
    }
    return true;
}

size_t index_search(struct shape_index *index, const struct shape *shape)
{
    index->hits.count = 0;
    if (shape->base >= index->end || shape_end(shape) <= index->start) return 0;
    bool by_grids = index->all.count > FEW_ENTRIES && file_all(index);
    for (uint32_t number = 0; by_grids && number < index->grids.count; number++)
        by_grids = search_grid(index, number, shape);
    if (by_grids) return index->hits.count;
    index->hits.count = 0;
    for (size_t i = 0; i < index->all.count; i++) consider(index, index->all.at[i], shape);
    return index->hits.count;
}

bool index_seal(struct shape_index *index)
{
    vector_free(&index->hits); /* they are only counted from here on */
    return index->all.count <= FEW_ENTRIES || file_all(index);
}

bool index_meets(const struct shape_index *index, const struct shape *shape)
{
    struct shape_index copy = *index;
    return index_search(&copy, shape) != 0;
}

void index_free(struct shape_index *index)
{
    free(index->all.at);
    free(index->hits.at);
    free(index->grids.at);
    free(index->buckets);
    *index = (struct shape_index){0};
}
