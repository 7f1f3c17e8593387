/* Random shapes in an address space small enough to check byte by byte. */
#ifndef TEST_UNIT_UNIVERSE_H
#define TEST_UNIT_UNIVERSE_H

#include "runtime/shape/shape.h"
#include "support.h"
#include <stdlib.h>

enum { UNIVERSE = 4096 };

static inline size_t pick(size_t below)
{
    static unsigned short state[3] = {1, 2, 3};
    assert(below > 0);
    return (size_t)nrand48(state) % below;
}

/* Pitches often agree or divide each other, since those cases have code of their own. */
static inline size_t pick_pitch(size_t least)
{
    static const size_t usual[] = {8, 16, 32, 64, 128, 256, 512};
    size_t pitch = usual[pick(array_length(usual))];
    return pitch >= least && pick(4) ? pitch : least + pick(20);
}

/* Not in normal form. */
static inline struct shape random_box(void)
{
    for (;;) {
        size_t dimensions = 1 + pick(3);
        struct shape box = {pick(UNIVERSE), 1 + pick(dimensions == 1 && pick(2) ? 2000 : 16), 1, 0, 1, 0};
        if (dimensions > 1) {
            box.rows = 1 + pick(pick(2) ? 6 : 60);
            box.row_pitch = pick_pitch(box.run);
        }
        if (dimensions > 2) {
            box.planes = 1 + pick(8);
            box.plane_pitch = pick_pitch((box.rows - 1) * box.row_pitch + box.run);
        }
        if (shape_end(&box) <= UNIVERSE) return box;
    }
}

static inline struct shape random_shape(void)
{
    return shape_normal(random_box());
}

/* The address of byte `i` of a shape in any form. */
static inline size_t shape_byte(const struct shape *shape, size_t i)
{
    size_t row = i / shape->run;
    return shape->base + i % shape->run + row % shape->rows * shape->row_pitch +
           row / shape->rows * shape->plane_pitch;
}

static inline void paint(unsigned char bytes[UNIVERSE], const struct shape *shape, unsigned char amount)
{
    for (size_t i = 0; i < shape_bytes(shape); i++) bytes[shape_byte(shape, i)] += amount;
}

#endif
