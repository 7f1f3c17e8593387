#include "runtime/shape/shape.h"

struct slices shape_slices(const struct shape *shape)
{
    if (shape->planes > 1)
        return (struct slices){{shape->base, shape->run, shape->rows, shape->row_pitch, 1, 0},
                               shape->planes,
                               shape->plane_pitch};
    if (shape->rows > 1)
        return (struct slices){shape_interval(shape->base, shape->base + shape->run), shape->rows,
                               shape->row_pitch};
    return (struct slices){shape_interval(shape->base, shape->base + 1), shape->run, 1};
}

struct shape slices_range(const struct slices *slices, size_t from, size_t to)
{
    struct shape range = slices->first;
    assert(range.planes == 1 && from < to);
    range.base += from * slices->pitch;
    range.planes = to - from;
    range.plane_pitch = slices->pitch;
    return shape_normal(range);
}

static bool emit_range(struct shape_sink *sink, const struct slices *slices, size_t from, size_t to,
                       bool inside)
{
    if (from >= to) return true;
    struct shape part = slices_range(slices, from, to);
    return sink->take(sink, &part, inside);
}

/* How many of the points first, first + pitch, ... lie below `limit`. */
static size_t count_below(const struct slices *slices, uintptr_t first, uintptr_t limit)
{
    return limit <= first ? 0 : size_min(slices->count, (limit - first - 1) / slices->pitch + 1);
}

/* ---- Splitting one slice in place of many that are cut alike ---- */

struct repeater {
    struct shape_sink sink, *out;
    size_t count, pitch;
};

static bool repeater_take(struct shape_sink *sink, const struct shape *part, bool inside)
{
    struct repeater *repeater = container_of(sink, struct repeater, sink);
    struct slices copies = {*part, repeater->count, repeater->pitch};
    if (part->planes == 1) return emit_range(repeater->out, &copies, 0, copies.count, inside);
    /* No dimension is left to repeat it in. */
    for (size_t i = 0; i < copies.count; i++, copies.first.base += copies.pitch)
        if (!repeater->out->take(repeater->out, &copies.first, inside)) return false;
    return true;
}

/* `knife` cuts slice `from` as the real one cuts each of [from, to). */
static bool split_alike(const struct slices *slices, size_t from, size_t to, const struct shape *knife,
                        struct shape_sink *sink)
{
    if (from >= to) return true;
    struct repeater repeater = {{repeater_take}, sink, to - from, slices->pitch};
    struct shape slice = slices_range(slices, from, from + 1);
    return shape_split(&slice, knife, &repeater.sink);
}

/* ---- Equal pitches: slice i of the shape meets two slices of the knife at most ---- */

struct stepper {
    struct shape_sink sink, *out;
    const struct slices *knife;
    size_t count;
};

/* `part` of the first slice lies within one period of the knife, and so does each of its repeats. */
static bool stepper_take(struct shape_sink *sink, const struct shape *part, bool inside)
{
    (void)inside;
    struct stepper *stepper = container_of(sink, struct stepper, sink);
    const struct slices *knife = stepper->knife, column = {*part, stepper->count, knife->pitch};
    uintptr_t start = knife->first.base;
    size_t from = count_below(&column, part->base, start);
    if (!emit_range(stepper->out, &column, 0, from, false)) return false;
    if (from == column.count) return true;

    size_t period = (part->base + from * column.pitch - start) / column.pitch;
    size_t to = period < knife->count ? size_min(column.count, from + knife->count - period) : from;
    if (from < to) {
        struct shape blade = slices_range(knife, period, period + 1);
        if (!split_alike(&column, from, to, &blade, stepper->out)) return false;
    }
    return emit_range(stepper->out, &column, to, column.count, false);
}

static bool split_in_step(const struct slices *slices, const struct slices *knife, struct shape_sink *sink)
{
    size_t pitch = knife->pitch;
    uintptr_t base = slices->first.base;
    size_t to_next_period = pitch - (base % pitch + pitch - knife->first.base % pitch) % pitch;
    struct shape this_period =
        shape_interval(base, size_min(base + to_next_period, shape_end(&slices->first)));
    struct stepper stepper = {{stepper_take}, sink, knife, slices->count};
    return shape_split(&slices->first, &this_period, &stepper.sink);
}

/* ---- The shape has the larger pitch ---- */

static bool split_each(const struct slices *slices, size_t from, size_t to, const struct shape *knife,
                       struct shape_sink *sink)
{
    for (size_t i = from; i < to; i++)
        if (!split_alike(slices, i, i + 1, knife, sink)) return false;
    return true;
}

static bool split_by_finer(const struct slices *slices, const struct shape *knife, struct shape_sink *sink)
{
    uintptr_t first_byte = slices->first.base, last_byte = shape_end(&slices->first) - 1;
    size_t meets_from = count_below(slices, last_byte, knife->base);
    size_t meets_to = count_below(slices, first_byte, shape_end(knife));
    size_t within_from = count_below(slices, first_byte, knife->base);
    size_t within_to = count_below(slices, last_byte, shape_end(knife));
    size_t knife_pitch = shape_slices(knife).pitch;
    assert(knife_pitch > 0);
    bool periodic = knife->planes == 1 && slices->pitch % knife_pitch == 0;
    if (!periodic || within_from >= within_to) within_from = within_to = meets_to;
    return emit_range(sink, slices, 0, meets_from, false) &&
           split_each(slices, meets_from, within_from, knife, sink) &&
           split_alike(slices, within_from, within_to, knife, sink) &&
           split_each(slices, within_to, meets_to, knife, sink) &&
           emit_range(sink, slices, meets_to, slices->count, false);
}

/* ---- The knife has the larger pitch ---- */

struct window {
    struct shape_sink sink, *out;
    const struct shape *blade; /* the knife's slice in this window, if any */
};

static bool window_take(struct shape_sink *sink, const struct shape *part, bool inside)
{
    struct window *window = container_of(sink, struct window, sink);
    if (!inside) return true;
    return window->blade ? shape_split(part, window->blade, window->out)
                         : window->out->take(window->out, part, false);
}

static bool split_window(const struct shape *shape, uintptr_t start, uintptr_t end, const struct shape *blade,
                         struct shape_sink *sink)
{
    struct shape bounds = shape_interval(start, end);
    struct window window = {{window_take}, sink, blade};
    return start >= end || shape_split(shape, &bounds, &window.sink);
}

static bool split_by_windows(const struct shape *shape, const struct slices *knife, struct shape_sink *sink)
{
    uintptr_t start = knife->first.base, end = shape_end(shape);
    size_t from = shape->base > start ? (shape->base - start) / knife->pitch : 0;
    size_t to = count_below(knife, start, end);
    if (!split_window(shape, shape->base, start, NULL, sink)) return false;
    for (size_t i = from; i < to; i++) {
        struct shape blade = slices_range(knife, i, i + 1);
        if (!split_window(shape, blade.base, i + 1 < to ? blade.base + knife->pitch : end, &blade, sink))
            return false;
    }
    return true;
}

static bool split_by_coarser(const struct shape *shape, const struct shape *knife, struct shape_sink *sink)
{
    struct slices fine = shape_slices(shape), coarse = shape_slices(knife);
    assert(fine.pitch > 0);
    size_t per_group = coarse.pitch / fine.pitch;
    assert(per_group > 0);
    size_t groups = fine.count / per_group;
    if (shape->planes > 1 || coarse.pitch % fine.pitch != 0 || groups < 2)
        return split_by_windows(shape, &coarse, sink);

    struct slices regrouped = {slices_range(&fine, 0, per_group), groups, coarse.pitch};
    if (!split_in_step(&regrouped, &coarse, sink)) return false;
    if (groups * per_group == fine.count) return true;
    struct shape rest = slices_range(&fine, groups * per_group, fine.count);
    return shape_split(&rest, knife, sink);
}

bool shape_split(const struct shape *shape, const struct shape *knife, struct shape_sink *sink)
{
    if (!shape_bounds_meet(shape, knife)) return sink->take(sink, shape, false);
    if (shape_equal(shape, knife) ||
        (shape_is_interval(knife) && knife->base <= shape->base && shape_end(shape) <= shape_end(knife)))
        return sink->take(sink, shape, true);

    struct slices slices = shape_slices(shape), blades = shape_slices(knife);
    if (shape_is_interval(shape) && shape_is_interval(knife)) {
        size_t from = count_below(&slices, shape->base, knife->base);
        size_t to = count_below(&slices, shape->base, shape_end(knife));
        return emit_range(sink, &slices, 0, from, false) && emit_range(sink, &slices, from, to, true) &&
               emit_range(sink, &slices, to, slices.count, false);
    }
    if (slices.pitch == blades.pitch) return split_in_step(&slices, &blades, sink);
    return slices.pitch > blades.pitch ? split_by_finer(&slices, knife, sink)
                                       : split_by_coarser(shape, knife, sink);
}

static bool stop_when_inside(struct shape_sink *sink, const struct shape *part, bool inside)
{
    (void)sink;
    (void)part;
    return !inside;
}

static bool stop_when_outside(struct shape_sink *sink, const struct shape *part, bool inside)
{
    (void)sink;
    (void)part;
    return inside;
}

bool shape_contains(const struct shape *outer, const struct shape *inner)
{
    struct shape_sink sink = {stop_when_outside};
    return shape_split(inner, outer, &sink);
}

/* ---- The usual case: boxes of one array, for which a few divisions tell ---- */

/* Writes `shape` with the pitches of `model`, out of normal form, if no run or plane then exceeds its pitch.
 */
static bool recast(const struct shape *shape, const struct shape *model, struct shape *box)
{
    size_t row_pitch = model->row_pitch, plane_pitch = model->plane_pitch;
    *box = (struct shape){shape->base, shape->run, shape->rows, row_pitch, shape->planes, plane_pitch};
    if (shape->planes > 1) return shape->row_pitch == row_pitch && shape->plane_pitch == plane_pitch;
    if (shape->row_pitch == row_pitch)
        return model->planes == 1 || shape_end(shape) - shape->base <= plane_pitch;
    box->planes = box->rows;
    box->rows = 1;
    return shape->run <= row_pitch && (shape->rows == 1 || shape->row_pitch == plane_pitch);
}

/* Whether two planes meet, if b's starts `offset` after a's. Its first row can meet only two of a's, and
 * if that one meets none, nor does a later one. */
static bool planes_meet(const struct shape *a, const struct shape *b, size_t offset)
{
    size_t row = offset / a->row_pitch, column = offset % a->row_pitch;
    return (row < a->rows && column < a->run) || (row + 1 < a->rows && a->row_pitch - column < b->run);
}

static bool boxes_meet(const struct shape *a, const struct shape *b)
{
    if (a->base > b->base) return boxes_meet(b, a);
    size_t offset = b->base - a->base;
    if (a->plane_pitch == 0) return planes_meet(a, b, offset);
    size_t plane = offset / a->plane_pitch, within = offset % a->plane_pitch;
    return (plane < a->planes && planes_meet(a, b, within)) ||
           (plane + 1 < a->planes && planes_meet(b, a, a->plane_pitch - within));
}

bool shape_runs_meet(const struct shape *a, const struct shape *b)
{
    if (shape_is_interval(a) || (a->planes == 1 && b->planes > 1)) return shape_runs_meet(b, a);
    struct shape box;
    if (recast(b, a, &box)) return boxes_meet(a, &box);
    struct shape_sink sink = {stop_when_inside};
    return shape_slices(a).pitch >= shape_slices(b).pitch ? !shape_split(a, b, &sink)
                                                          : !shape_split(b, a, &sink);
}

struct byte_counter {
    struct shape_sink sink;
    size_t bytes;
};

static bool count_inside(struct shape_sink *sink, const struct shape *part, bool inside)
{
    if (inside) container_of(sink, struct byte_counter, sink)->bytes += shape_bytes(part);
    return true;
}

size_t shape_common_bytes(const struct shape *a, const struct shape *b)
{
    if (shape_equal(a, b)) return shape_bytes(a);
    struct byte_counter counter = {{count_inside}, 0};
    shape_split(a, b, &counter.sink);
    return counter.bytes;
}
