#include "model.h"

#include <require.h>
#include <string.h>

uint64_t random_state;

uint32_t random_below(size_t limit)
{
    random_state = digest_add(random_state, 0);
    return (uint32_t)((random_state >> 16) % limit);
}

/* One array in a few is tiny, so that ranks outnumber its pieces and halos outgrow it. */
void model_create(model *m, int dimensions, bool may_skip_corners, const model *twin)
{
    static const size_t elements[] = {1, 4, 8, MAX_ELEMENT}, longest[] = {0, MAX_ELEMENTS, 46, 13};
    *m = (model){.layout = {.element = elements[random_below(4)],
                            .spread = random_below(5) / 2,
                            .dimensions = dimensions},
                 .count = 1};
    weft_layout *layout = &m->layout;
    bool tiny = random_below(5) == 0;
    for (int d = 0; d < dimensions; d++) {
        m->count *= layout->size[d] = 1 + random_below(tiny ? 3 : longest[dimensions]);
        layout->piece[d] =
            random_below(8) ? 1 + layout->size[d] / (1 + random_below(dimensions == 1 ? 12 : 4)) : 0;
        layout->halo[d] = random_below(MAX_HALO + 1);
        layout->edge[d] = random_below(4);
    }
    layout->faces_only = may_skip_corners && random_below(2);
    if (random_below(3) == 0) layout->grid[random_below(dimensions)] = weft_ranks();
    if (twin) {
        const weft_layout *other = weft_array_layout(twin->array);
        memcpy(layout->size, other->size, sizeof layout->size);
        memcpy(layout->piece, other->piece, sizeof layout->piece);
        memcpy(layout->grid, other->grid, sizeof layout->grid);
        if (random_below(4)) layout->spread = other->spread;
        m->count = twin->count;
    }
    if (random_below(2)) {
        for (size_t i = 0; i < layout->element; i++) m->fill[i] = (uint8_t)random_below(256);
        layout->fill = m->fill;
    }
    for (size_t i = 0; i < m->count; i++) memcpy(m->bytes + i * layout->element, m->fill, layout->element);
    require((m->array = weft_array_create(layout)) != NULL);
    for (int d = dimensions; d < 3; d++) layout->size[d] = 1;
}

view model_view(model *m, const weft_piece *piece)
{
    size_t ld = m->layout.size[0], plane = ld * m->layout.size[1];
    size_t first = piece->origin[0] + piece->origin[1] * ld + piece->origin[2] * plane;
    return (view){m->bytes + first * m->layout.element,
                  ld,
                  plane,
                  {EFFECT_READ, m->layout.element, piece->size[0], piece->size[1], piece->size[2]}};
}

/* -1 beyond a fixed edge. */
static long edge_fold(long x, long size, enum weft_edge edge)
{
    while (x < 0 || x >= size) {
        if (edge == WEFT_FIXED) return -1;
        if (edge == WEFT_CLAMPED) return x < 0 ? 0 : size - 1;
        if (edge == WEFT_PERIODIC) {
            x += x < 0 ? size : -size;
        } else {
            x = x < 0 ? -1 - x : 2 * size - 1 - x;
        }
    }
    return x;
}

/* The place in the array of the box's nth element, -1 beyond a fixed edge, or -2 after the box's last. */
static long element_find(const model *m, const weft_piece *piece, bool halo, size_t n)
{
    long place = 0, stride = 1;
    for (int d = 0; d < 3; d++) {
        size_t margin = halo ? m->layout.halo[d] : 0, extent = piece->size[d] + 2 * margin;
        long x = edge_fold((long)(piece->origin[d] + n % extent - margin), (long)m->layout.size[d],
                           m->layout.edge[d]);
        place = place < 0 || x < 0 ? -1 : place + x * stride;
        stride *= (long)m->layout.size[d];
        n /= extent;
    }
    return n ? -2 : place;
}

bool model_read(const model *m, const weft_piece *piece, bool halo, uint8_t *packed)
{
    bool poisoned = false;
    size_t element = m->layout.element;
    for (long n = 0, place; (place = element_find(m, piece, halo, n)) != -2; n++) {
        memcpy(packed + n * element, place < 0 ? m->fill : m->bytes + place * element, element);
        poisoned |= place >= 0 && m->poisoned[place];
    }
    return poisoned;
}

void model_poison(model *m, const weft_piece *piece, bool poisoned)
{
    for (long n = 0, place; (place = element_find(m, piece, false, n)) >= 0; n++)
        m->poisoned[place] = poisoned;
}
