#include "runtime/memory/mirror.h"

enum { X, Y, Z, AXES };

static bool coordinates_of(const struct shape *shape, uintptr_t address, size_t at[AXES])
{
    if (address < shape->base) return false;
    size_t offset = address - shape->base;
    at[Z] = shape->planes > 1 ? offset / shape->plane_pitch : 0;
    offset -= at[Z] * shape->plane_pitch;
    at[Y] = offset / shape->row_pitch;
    at[X] = offset % shape->row_pitch;
    return at[X] < shape->run && at[Y] < shape->rows && at[Z] < shape->planes;
}

static size_t packed_offset(const struct shape *shape, const size_t at[AXES])
{
    return (at[Z] * shape->rows + at[Y]) * shape->run + at[X];
}

/* Turns a host pitch into the packed one, and moves `last` on by all the steps. */
static bool step_in(const struct shape *packed, uintptr_t base, const size_t first[AXES], size_t count,
                    size_t *pitch, size_t last[AXES])
{
    size_t second[AXES];
    if (count == 1) return true;
    if (!coordinates_of(packed, base + *pitch, second)) return false;
    for (int axis = X; axis < AXES; axis++) {
        if (second[axis] < first[axis]) return false;
        last[axis] += (count - 1) * (second[axis] - first[axis]);
    }
    *pitch = packed_offset(packed, second) - packed_offset(packed, first);
    return true;
}

static bool locate_packed(const struct shape *packed, const struct shape *box, weft_copy_end *place)
{
    size_t first[AXES];
    if (!coordinates_of(packed, box->base, first)) return false;
    size_t last[AXES] = {first[X] + box->run - 1, first[Y], first[Z]};
    place->offset = packed_offset(packed, first);
    if (!step_in(packed, box->base, first, box->rows, &place->row, last) ||
        !step_in(packed, box->base, first, box->planes, &place->plane, last))
        return false;
    return last[X] < packed->run && last[Y] < packed->rows && last[Z] < packed->planes;
}

bool mirror_locate(const struct mirror *mirror, const struct shape *box, size_t element, weft_copy_end *place)
{
    *place = (weft_copy_end){NULL, box->base, box->row_pitch, box->plane_pitch};
    if (!mirror) return true;
    const struct shape *shape = &mirror->entry.shape;
    place->buffer = mirror->buffer.handle;
    if (shape_is_interval(shape)) {
        if (box->base < shape->base || shape_end(box) > shape_end(shape)) return false;
        place->offset = box->base - mirror->origin;
    } else if (!locate_packed(shape, box, place) || place->row % element || place->plane % element) {
        return false;
    }
    return place->offset % size_alignment(element | box->base, DEVICE_ALIGNMENT) == 0;
}

struct copier {
    struct shape_sink sink;
    struct port *port;
    struct batch *batch;
    const struct mirror *to, *from;
    int status;
};

/* A part that is not a box in a packed mirror is made of smaller ones that are. */
static bool copy_part(struct copier *copier, const struct shape *part)
{
    assert(part);
    weft_copy copy = {.run = part->run, .rows = part->rows, .planes = part->planes};
    if (mirror_locate(copier->to, part, 1, &copy.to) && mirror_locate(copier->from, part, 1, &copy.from))
        return (copier->status = port_copy(copier->port, copier->batch, &copy)) == 0;

    struct slices slices = shape_slices(part);
    assert(slices.count > 1);
    struct shape front = slices_range(&slices, 0, slices.count / 2),
                 back = slices_range(&slices, slices.count / 2, slices.count);
    return copy_part(copier, &front) && copy_part(copier, &back);
}

static bool copier_take(struct shape_sink *sink, const struct shape *part, bool inside)
{
    return !inside || copy_part(container_of(sink, struct copier, sink), part);
}

int mirror_copy(struct port *port, struct batch *batch, struct mirror *to, struct mirror *from,
                const struct shape *shape)
{
    struct copier copier = {{copier_take}, port, batch, to, from, 0};
    const struct shape *held = &(from ? from : to)->entry.shape;
    if (to) to->buffer.last_use = batch->serial;
    if (from) from->buffer.last_use = batch->serial;
    if (shape_contains(shape, held)) {
        copy_part(&copier, held);
    } else {
        shape_split(shape, held, &copier.sink);
    }
    return copier.status;
}
