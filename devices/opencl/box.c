#include "box.h"

#include "device.h"

#include <string.h>

size_t ocl_box_bytes(const weft_copy *box)
{
    return box->run * box->rows * box->planes;
}

size_t ocl_box_span(const weft_copy *box, const weft_copy_end *end)
{
    return (box->planes - 1) * end->plane + (box->rows - 1) * end->row + box->run;
}

weft_copy_end ocl_box_packed(const weft_copy *box, void *buffer, size_t offset)
{
    return (weft_copy_end){buffer, offset, box->run, box->run * box->rows};
}

static void box_drop_rows(weft_copy *box)
{
    box->run *= box->rows;
    box->rows = box->planes;
    box->planes = 1;
    box->to.row = box->to.plane;
    box->from.row = box->from.plane;
}

weft_copy ocl_box_simplify(weft_copy box)
{
    for (int pass = 0; pass < 2; pass++)
        if (box.rows == 1 || (box.to.row == box.run && box.from.row == box.run)) box_drop_rows(&box);
    if (box.to.plane == box.to.row * box.rows && box.from.plane == box.from.row * box.rows) {
        box.rows *= box.planes;
        box.planes = 1;
    }
    if (box.rows == 1) box.to.row = box.from.row = box.run;
    if (box.planes == 1) {
        box.to.plane = box.to.row * box.rows;
        box.from.plane = box.from.row * box.rows;
    }
    return box;
}

static bool end_has_legal_planes(const weft_copy *box, const weft_copy_end *end)
{
    return end->plane % end->row == 0 && end->plane / end->row >= box->rows;
}

weft_copy ocl_box_piece(const weft_copy *box, size_t done, size_t limit)
{
    size_t x = done % box->run, y = done / box->run % box->rows, z = done / box->run / box->rows;
    weft_copy piece = *box;
    piece.to.offset += x + y * box->to.row + z * box->to.plane;
    piece.from.offset += x + y * box->from.row + z * box->from.plane;
    piece.planes = 1;
    if (x || box->run > limit) {
        piece.run = ocl_least(box->run - x, limit);
        piece.rows = 1;
    } else if (y || box->run * box->rows > limit) {
        piece.rows = ocl_least(box->rows - y, limit / box->run);
    } else if (end_has_legal_planes(box, &box->to) && end_has_legal_planes(box, &box->from)) {
        piece.planes = ocl_least(box->planes - z, limit / (box->run * box->rows));
    }
    return ocl_box_simplify(piece);
}

static size_t common_divisor(size_t a, size_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Whether stretches that start at `a` and at `b`, each repeated at multiples of `period`, stay apart. */
static bool stretches_alternate(size_t a, size_t a_size, size_t b, size_t b_size, size_t period)
{
    if (!period) return false;
    size_t gap = (b % period + period - a % period) % period;
    return gap >= a_size && gap + b_size <= period;
}

bool ocl_box_may_meet(const weft_copy *download, const weft_copy *upload)
{
    const weft_copy_end *a = &download->to, *b = &upload->from;
    if (a->offset + ocl_box_span(download, a) <= b->offset) return false;
    if (b->offset + ocl_box_span(upload, b) <= a->offset) return false;

    /* Tiles of one array interleave, and must not hold each other up. */
    size_t planes = common_divisor(download->planes > 1 ? a->plane : 0, upload->planes > 1 ? b->plane : 0);
    size_t rows = common_divisor(download->rows > 1 ? a->row : 0, upload->rows > 1 ? b->row : 0);
    return !stretches_alternate(a->offset, (download->rows - 1) * a->row + download->run, b->offset,
                                (upload->rows - 1) * b->row + upload->run, planes) &&
           !stretches_alternate(a->offset, download->run, b->offset, upload->run,
                                common_divisor(planes, rows));
}

void ocl_box_move(const weft_copy *box)
{
    for (size_t z = 0; z < box->planes; z++)
        for (size_t y = 0; y < box->rows; y++)
            memcpy((void *)(box->to.offset + y * box->to.row + z * box->to.plane),
                   (const void *)(box->from.offset + y * box->from.row + z * box->from.plane), box->run);
}
