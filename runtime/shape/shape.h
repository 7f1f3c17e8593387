/* Sets of bytes that are regular in up to three dimensions, and exact arithmetic on them. */
#ifndef WEFT_SHAPE_SHAPE_H
#define WEFT_SHAPE_SHAPE_H

#include "runtime/base/compiler.h"

/* `planes` x `rows` runs of `run` bytes, in rising order of address, never empty.
 * In normal form, which all functions take and give unless they say otherwise, no dimension can be
 * folded into the one inside it, and unused ones are outermost with count 1 and pitch 0. */
struct shape {
    uintptr_t base;
    size_t run, rows, row_pitch, planes, plane_pitch;
};

static inline struct shape shape_interval(uintptr_t start, uintptr_t end)
{
    return (struct shape){start, end - start, 1, 0, 1, 0};
}

static inline bool shape_is_interval(const struct shape *shape)
{
    return shape->rows == 1;
}

/* One past the last byte. Takes any form. */
static inline uintptr_t shape_end(const struct shape *shape)
{
    return shape->base + (shape->planes - 1) * shape->plane_pitch + (shape->rows - 1) * shape->row_pitch +
           shape->run;
}

/* Takes any form. */
static inline size_t shape_bytes(const struct shape *shape)
{
    return shape->run * shape->rows * shape->planes;
}

static inline bool shape_equal(const struct shape *a, const struct shape *b)
{
    return a->base == b->base && a->run == b->run && a->rows == b->rows &&
           (a->rows == 1 ||
            (a->row_pitch == b->row_pitch && a->planes == b->planes && a->plane_pitch == b->plane_pitch));
}

/* The least interval that holds both. */
static inline struct shape shape_hull(const struct shape *a, const struct shape *b)
{
    return shape_interval(size_min(a->base, b->base), size_max(shape_end(a), shape_end(b)));
}

static inline bool shape_bounds_meet(const struct shape *a, const struct shape *b)
{
    return a->base < shape_end(b) && b->base < shape_end(a);
}

/* Takes any form. */
static inline struct shape shape_normal(struct shape shape)
{
    if (shape.rows == 1 || shape.row_pitch == shape.run) {
        shape = (struct shape){shape.base, shape.run * shape.rows, shape.planes, shape.plane_pitch, 1, 0};
        if (shape.rows == 1 || shape.row_pitch == shape.run)
            return shape_interval(shape.base, shape.base + shape.run * shape.rows);
    }
    if (shape.planes == 1 || shape.plane_pitch == shape.rows * shape.row_pitch)
        return (struct shape){shape.base, shape.run, shape.rows * shape.planes, shape.row_pitch, 1, 0};
    return shape;
}

/* The outermost used dimension, as `count` slices `pitch` apart. An interval is sliced into bytes. */
struct slices {
    struct shape first;
    size_t count, pitch;
};
struct slices shape_slices(const struct shape *shape);
/* Slices [from, to) as one shape. A slice has at most two dimensions. */
struct shape slices_range(const struct slices *slices, size_t from, size_t to);

/* Receives the parts of a shape. Returning false stops the split. */
struct shape_sink {
    bool (*take)(struct shape_sink *sink, const struct shape *part, bool inside);
};

/* Partitions `shape` into parts that lie wholly inside or outside `knife`. There are a few parts if
 * the pitches agree, and up to a few per run if they do not. Returns false if the sink stopped it. */
bool shape_split(const struct shape *shape, const struct shape *knife, struct shape_sink *sink);

size_t shape_common_bytes(const struct shape *a, const struct shape *b);
bool shape_contains(const struct shape *outer, const struct shape *inner);

/* For shapes whose bounds meet, and that are not both intervals. */
bool shape_runs_meet(const struct shape *a, const struct shape *b);

static inline bool shape_overlaps(const struct shape *a, const struct shape *b)
{
    if (shape_is_interval(a) && shape_is_interval(b))
        return a->base < b->base + b->run && b->base < a->base + a->run;
    return shape_bounds_meet(a, b) && shape_runs_meet(a, b);
}

#endif
