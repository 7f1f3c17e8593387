/* What a random task on pieces computes, as C and as OpenCL C. */
#ifndef ARRAYS_BLEND_H
#define ARRAYS_BLEND_H

#include "../property/mix.h"

enum { SLOTS = 3 };

typedef struct recipe {
    uint32_t seed, fails, dimensions;
    form forms[SLOTS];          /* with the halo */
    uint32_t margins[SLOTS][3]; /* the halo, if its corners must be left unread */
} recipe;

/* A halo without corners is read as three boxes, each of which reaches out in one dimension. */
static inline void blend(const recipe *what, view *views)
{
    uint64_t digest = what->seed;
    for (int i = 0; i < SLOTS; i++) {
        views[i].form = what->forms[i];
        for (int d = 0; d < 3 && views[i].form.effect != EFFECT_FILL; d++) {
            const uint32_t *margin = what->margins[i];
            uint32_t x = d == 0 ? 0 : margin[0], y = d == 1 ? 0 : margin[1], z = d == 2 ? 0 : margin[2];
            view arm = views[i];
            arm.p += (x + y * arm.ld + z * arm.plane) * arm.form.size;
            arm.form.nx -= 2 * x;
            arm.form.ny -= 2 * y;
            arm.form.nz -= 2 * z;
            digest = view_read(&arm, digest);
        }
    }
    for (int i = 0; i < SLOTS; i++)
        if (views[i].form.effect != EFFECT_READ) digest = view_write(&views[i], digest);
}

#ifdef __OPENCL_VERSION__

kernel void blend1(recipe what, global void *a, global void *b, global void *c)
{
    view views[] = {view_at(a, 0, 0), view_at(b, 0, 0), view_at(c, 0, 0)};
    blend(&what, views);
}

kernel void blend2(recipe what, global void *a, ulong a_ld, global void *b, ulong b_ld, global void *c,
                   ulong c_ld)
{
    view views[] = {view_at(a, a_ld, 0), view_at(b, b_ld, 0), view_at(c, c_ld, 0)};
    blend(&what, views);
}

kernel void blend3(recipe what, global void *a, ulong a_ld, ulong a_plane, global void *b, ulong b_ld,
                   ulong b_plane, global void *c, ulong c_ld, ulong c_plane)
{
    view views[] = {view_at(a, a_ld, a_plane), view_at(b, b_ld, b_plane), view_at(c, c_ld, c_plane)};
    blend(&what, views);
}

#endif
#endif
