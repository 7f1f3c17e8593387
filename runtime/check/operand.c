#include "runtime/check/operand.h"

#include "runtime/graph/request.h"
#include <stdio.h>

struct shape operand_box(const struct operand *operand)
{
    return operand_is_workspace(operand) ? shape_interval(0, operand->item.size) : item_box(&operand->item);
}

struct phrase operand_name(const struct operand *operand)
{
    const weft_item *item = &operand->item;
    struct phrase name;
    if (operand_is_workspace(operand)) {
        snprintf(name.text, sizeof name.text, "argument %u (a workspace of %zu bytes)", operand->arg,
                 item->size);
        return name;
    }
    char counts[72];
    int length = snprintf(counts, sizeof counts, "%zu", item->as.box.nx);
    for (int kind = WEFT_ITEM_2D; kind <= item->tag.kind; kind++)
        length += snprintf(counts + length, sizeof counts - (size_t)length, " x %zu",
                           kind == WEFT_ITEM_2D ? item->as.box.ny : item->as.box.nz);
    const char *plural = strcmp(counts, "1") == 0 ? "" : "s";
    if (item->tag.after) {
        snprintf(name.text, sizeof name.text, "a weft_after (%s of %s element%s)", request_access_name(item),
                 counts, plural);
    } else {
        snprintf(name.text, sizeof name.text, "argument %u (%s of %s element%s)", operand->arg,
                 request_access_name(item), counts, plural);
    }
    return name;
}

static ptrdiff_t divide_down(ptrdiff_t number, size_t by)
{
    return number / (ptrdiff_t)by - (number % (ptrdiff_t)by < 0);
}

/* Takes whole pitches out of the offset. A gap is shared between the slices on its two sides. */
static ptrdiff_t take_slices(ptrdiff_t *offset, size_t span, size_t pitch)
{
    ptrdiff_t index = divide_down(*offset + (ptrdiff_t)(pitch - span) / 2, pitch);
    *offset -= index * (ptrdiff_t)pitch;
    return index;
}

struct position {
    ptrdiff_t byte, row, plane;
};

static struct position position_in(const struct shape *box, ptrdiff_t offset)
{
    struct position at = {.byte = offset};
    if (box->planes > 1)
        at.plane = take_slices(&at.byte, (box->rows - 1) * box->row_pitch + box->run, box->plane_pitch);
    if (box->row_pitch) at.row = take_slices(&at.byte, box->run, box->row_pitch);
    return at;
}

static size_t excess(ptrdiff_t index, size_t count)
{
    return index < 0 ? (size_t)-index : (size_t)index >= count ? (size_t)index - count + 1 : 0;
}

size_t operand_distance(const struct operand *operand, ptrdiff_t offset)
{
    struct shape box = operand_box(operand);
    struct position at = position_in(&box, offset);
    return excess(at.byte, box.run) + excess(at.row, box.rows) + excess(at.plane, box.planes);
}

struct phrase operand_place(const struct operand *operand, ptrdiff_t offset)
{
    struct shape box = operand_box(operand);
    struct position at = position_in(&box, offset);
    bool in_bytes = operand_is_workspace(operand);
    char row[32] = "", plane[32] = "";
    if (box.row_pitch) snprintf(row, sizeof row, " of row %td", at.row);
    if (box.planes > 1) snprintf(plane, sizeof plane, " of plane %td", at.plane);
    struct phrase place;
    snprintf(place.text, sizeof place.text, "%s %td%s%s of %.96s", in_bytes ? "byte" : "element",
             in_bytes ? at.byte : divide_down(at.byte, operand->item.size), row, plane,
             operand_name(operand).text);
    return place;
}

size_t bytes_mismatch(const void *a, const void *b, size_t count)
{
    enum { LONGEST_STRIDE = 4096, NARROWING = 16 };
    const unsigned char *left = a, *right = b;
    size_t at = 0;
    for (size_t stride = LONGEST_STRIDE; stride; stride /= NARROWING)
        while (at < count && memcmp(left + at, right + at, size_min(stride, count - at)) == 0) at += stride;
    return size_min(at, count);
}
