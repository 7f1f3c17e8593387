/* Reading the items of a submission. All of it is inlined into the fast path. */
#ifndef WEFT_GRAPH_ITEMS_H
#define WEFT_GRAPH_ITEMS_H

#include "runtime/shape/shape.h"
#include <string.h>
#include <weft.h>

enum access_fault { ACCESS_SOUND, ACCESS_NULL, ACCESS_OVERFLOWS, ACCESS_ROW_PITCH, ACCESS_PLANE_PITCH };

ALWAYS_INLINE bool item_is_access(const weft_item *item)
{
    return item->tag.kind >= WEFT_ITEM_1D && item->tag.kind <= WEFT_ITEM_3D;
}

/* As the user gave it, so not in normal form. It means nothing unless the access is sound. */
ALWAYS_INLINE struct shape item_box(const weft_item *item)
{
    struct shape box = {(uintptr_t)item->as.box.p, item->as.box.nx * item->size, 1, 0, 1, 0};
    if (item->tag.kind >= WEFT_ITEM_2D) {
        box.rows = item->as.box.ny;
        box.row_pitch = item->as.box.ld * item->size;
    }
    if (item->tag.kind == WEFT_ITEM_3D) {
        box.planes = item->as.box.nz;
        box.plane_pitch = item->as.box.plane * item->size;
    }
    return box;
}

ALWAYS_INLINE struct shape item_shape(const weft_item *item)
{
    return likely(item->tag.kind == WEFT_ITEM_1D) ? item_box(item) : shape_normal(item_box(item));
}

/* Grows `span`, in elements, to that of `count` such spans `pitch` apart. */
ALWAYS_INLINE bool span_repeat(size_t *span, size_t count, size_t pitch)
{
    size_t lead;
    return !__builtin_mul_overflow(count - 1, pitch, &lead) && !__builtin_add_overflow(lead, *span, span);
}

/* The commonest item, quick to tell: a 1-D in, out or inout that is passed to the task, is not
 * empty, and has a pointer and sizes that cannot overflow. */
ALWAYS_INLINE bool item_is_plain_access(const weft_item *item)
{
    _Static_assert(WEFT_INOUT < WEFT_COMMUTE && WEFT_COMMUTE < WEFT_REDUCE, "the plain modes come first");
    return item->tag.kind == WEFT_ITEM_1D && !item->tag.after && item->tag.mode < WEFT_COMMUTE &&
           (((item->as.box.nx - 1) | (item->size - 1)) >> (sizeof(size_t) * 4 - 1) |
            ((uintptr_t)item->as.box.p - 1) >> (sizeof(size_t) * 8 - 1)) == 0;
}

ALWAYS_INLINE bool item_is(const weft_item *item, enum weft_item_kind kind)
{
    return item->tag.kind == kind && !item->tag.after;
}

/* Sets `bytes` to how many a sound access touches. */
ALWAYS_INLINE enum access_fault item_check_access(const weft_item *item, size_t *bytes)
{
    size_t span = item->as.box.nx, elements = span;
    if (unlikely(item->tag.kind != WEFT_ITEM_1D)) {
        size_t ny = item->as.box.ny, nz = item->tag.kind == WEFT_ITEM_3D ? item->as.box.nz : 1;
        *bytes = 0;
        if (span == 0 || ny == 0 || nz == 0) return ACCESS_SOUND;
        if (item->as.box.ld < span) return ACCESS_ROW_PITCH;
        if (!span_repeat(&span, ny, item->as.box.ld)) return ACCESS_OVERFLOWS;
        if (nz > 1 && item->as.box.plane < span) return ACCESS_PLANE_PITCH;
        if (nz > 1 && !span_repeat(&span, nz, item->as.box.plane)) return ACCESS_OVERFLOWS;
        elements *= ny * nz;
    }
    uintptr_t base = (uintptr_t)item->as.box.p, end;
    if (unlikely(__builtin_mul_overflow(span, item->size, &span) || span > PTRDIFF_MAX ||
                 __builtin_add_overflow(base, span, &end)))
        return ACCESS_OVERFLOWS;
    *bytes = elements * item->size;
    return unlikely(base == 0 && span != 0) ? ACCESS_NULL : ACCESS_SOUND;
}

/* For a sound access. */
ALWAYS_INLINE bool item_is_empty(const weft_item *item)
{
    struct shape box = item_box(item);
    return box.run == 0 || box.rows == 0 || box.planes == 0;
}

/* For a reduce access with a reducer. */
ALWAYS_INLINE bool item_suits_reducer(const weft_item *item)
{
    const weft_reducer *op = item->as.reduce.op;
    return op->size == item->size && (op->type == WEFT_TYPE_OTHER || op->type == item->tag.type);
}

/* For a grid or work-group. A negative size shows as a huge one. */
ALWAYS_INLINE bool item_extent_is_sound(const weft_item *item)
{
    return (item->as.extent[0] | item->as.extent[1] | item->as.extent[2]) <= PTRDIFF_MAX;
}

/* The arguments that an access becomes: the pointer, and a pitch for each further dimension. */
ALWAYS_INLINE size_t item_access_places(const weft_item *item)
{
    return item->tag.after ? 0 : item->tag.kind - WEFT_ITEM_1D + 1U;
}

/* The most that item_bind_value takes of 8-aligned storage. */
ALWAYS_INLINE size_t item_value_bytes(const weft_item *item)
{
    return likely(item->size <= 8) ? 8
                                   : size_align(item->size, 8) + size_max((size_t)1 << item->tag.mode, 8) - 8;
}

/* A line that a task loads and later stores to would otherwise cross between cores twice. */
ALWAYS_INLINE void items_prefetch(const weft_item *items, size_t count)
{
    for (const weft_item *item = items, *end = items + count; item != end; item++) {
        if (!item_is_access(item)) continue;
        if (item->tag.mode == WEFT_IN) {
            __builtin_prefetch(item->as.box.p, 0);
        } else {
            __builtin_prefetch(item->as.box.p, 1);
        }
    }
}

/* Where the next argument and the next copy go. */
struct binding {
    void **arg;
    unsigned char *storage;
};

ALWAYS_INLINE void bind_word(struct binding *binding, uint64_t word)
{
    memcpy(binding->storage, &word, sizeof word);
    *binding->arg++ = binding->storage;
    binding->storage += sizeof word;
}

ALWAYS_INLINE void item_bind_access(const weft_item *item, struct binding *binding)
{
    if (unlikely(item->tag.after)) return;
    *binding->arg++ = (void *)item->as.box.p;
    if (unlikely(item->tag.kind >= WEFT_ITEM_2D)) bind_word(binding, item->as.box.ld);
    if (unlikely(item->tag.kind == WEFT_ITEM_3D)) bind_word(binding, item->as.box.plane);
}

ALWAYS_INLINE void item_bind_value(const weft_item *item, struct binding *binding)
{
    if (likely(item->size <= 8)) {
        bind_word(binding, item->as.word);
        return;
    }
    unsigned char *copy =
        binding->storage + (-(uintptr_t)binding->storage & (((size_t)1 << item->tag.mode) - 1));
    *binding->arg++ =
        memcpy(copy, item->size <= WEFT_HELD_BYTES_ ? item->as.held : item->as.large, item->size);
    binding->storage = copy + size_align(item->size, 8);
}

#endif
