/* What a random task computes. This file is both C and OpenCL C, so the interpreter, the CPU version
 * and the device version give the same bits. It works byte by byte, since accesses may alias. */
#ifndef PROPERTY_MIX_H
#define PROPERTY_MIX_H

#ifdef __OPENCL_VERSION__
#define GLOBAL global
#define uint8_t uchar
#define uint32_t uint
#define uint64_t ulong
#else
#include <stdint.h>
#define GLOBAL
#endif

/* From EFFECT_XOR on, each effect commutes with itself. From EFFECT_SUM on, it works on whole elements. */
enum effect {
    EFFECT_READ,
    EFFECT_FILL,
    EFFECT_UPDATE,
    EFFECT_XOR,
    EFFECT_ADD,
    EFFECT_SUM,
    EFFECT_PRODUCT,
    EFFECT_MAX,
    EFFECT_MIN,
};

/* A task's witness is its digest, with one of these in the low bits. It stays 0 if the task never runs. */
enum route { ROUTE_QUEUED = 1, ROUTE_INLINE, ROUTE_DEVICE, ROUTE_MASK = 3 };

enum { DEVICE_SLOTS = 5 };

typedef struct form {
    uint32_t effect, size, nx, ny, nz;
} form;

/* An access as the kernel sees it. Pitches are in elements. */
typedef struct view {
    GLOBAL uint8_t *p;
    uint64_t ld, plane;
    form form;
} view;

/* What a device needs to know of a task, passed by value. */
typedef struct plan {
    uint32_t seed, scratch_bytes, witnessed;
    form forms[DEVICE_SLOTS];
} plan;

static inline uint64_t digest_add(uint64_t digest, uint64_t word)
{
    digest = (digest + word + 1) * 0x9e3779b97f4a7c15UL;
    return digest ^ (digest >> 29);
}

static inline uint64_t witness_of(uint64_t digest, uint64_t route)
{
    return digest << 2 | route;
}

static inline uint32_t view_runs(const view *v)
{
    return v->form.nx ? v->form.ny * v->form.nz : 0;
}

static inline GLOBAL uint8_t *view_run(const view *v, uint32_t run)
{
    if (run == 0) return v->p;
    return v->p + (run % v->form.ny * v->ld + run / v->form.ny * v->plane) * v->form.size;
}

static inline uint64_t view_read(const view *v, uint64_t digest)
{
    for (uint32_t run = 0; run < view_runs(v); run++) {
        GLOBAL const uint8_t *p = view_run(v, run);
        for (uint32_t i = 0; i < v->form.nx * v->form.size; i++) digest = digest_add(digest, p[i]);
    }
    return digest;
}

/* Elements are little-endian, and signed for EFFECT_MAX and EFFECT_MIN. */
static inline void element_apply(GLOBAL uint8_t *p, uint32_t size, uint32_t effect, uint64_t operand)
{
    uint64_t value = 0, sign = 1UL << (8 * size - 1);
    for (uint32_t i = 0; i < size; i++) value |= (uint64_t)p[i] << 8 * i;
    operand &= 2 * sign - 1;
    switch (effect) {
    case EFFECT_FILL:
        value = operand;
        break;
    case EFFECT_UPDATE:
        value = 3 * value + operand;
        break;
    case EFFECT_XOR:
        value ^= operand;
        break;
    case EFFECT_PRODUCT:
        value *= operand | 1;
        break;
    case EFFECT_MAX:
    case EFFECT_MIN:
        if (((operand ^ sign) > (value ^ sign)) == (effect == EFFECT_MAX)) value = operand;
        break;
    default:
        value += operand;
    }
    for (uint32_t i = 0; i < size; i++) p[i] = (uint8_t)(value >> 8 * i);
}

static inline uint64_t view_write(const view *v, uint64_t digest)
{
    uint32_t unit = v->form.effect >= EFFECT_SUM ? v->form.size : 1;
    for (uint32_t run = 0; run < view_runs(v); run++) {
        GLOBAL uint8_t *p = view_run(v, run);
        for (uint32_t i = 0; i < v->form.nx * v->form.size; i += unit) {
            digest = digest_add(digest, i);
            element_apply(p + i, unit, v->form.effect, digest);
        }
    }
    return digest;
}

/* Reads every input into a digest, passes that through the scratch, and derives every output from it. */
static inline uint64_t mix(const view *views, int count, uint64_t digest, GLOBAL volatile uint8_t *scratch,
                           uint32_t scratch_bytes)
{
    for (int i = 0; i < count; i++)
        if (views[i].form.effect == EFFECT_READ || views[i].form.effect == EFFECT_UPDATE)
            digest = view_read(&views[i], digest);
    for (uint32_t i = 0; i < scratch_bytes; i++) scratch[i] = (uint8_t)(digest + i);
    for (uint32_t i = 0; i < scratch_bytes; i++) digest = digest_add(digest, scratch[i]);
    for (int i = 0; i < count; i++)
        if (views[i].form.effect != EFFECT_READ) digest = view_write(&views[i], digest);
    return digest;
}

#ifdef __OPENCL_VERSION__

static view view_at(global void *p, ulong ld, ulong plane)
{
    view v;
    v.p = (global uchar *)p;
    v.ld = ld;
    v.plane = plane;
    return v;
}

static void mix_on_device(view *views, int count, const plan *what, global uchar *scratch,
                          global ulong *witness)
{
    for (int i = 0; i < count; i++) views[i].form = what->forms[i];
    ulong digest = mix(views, count, what->seed, scratch, what->scratch_bytes);
    if (what->witnessed) *witness = witness_of(digest, ROUTE_DEVICE);
}

/* The ranks of these parameters are listed again in `signatures`. One work-item runs each. */
kernel void mix_lines(ulong step, global void *a, global void *b, global void *c, plan what,
                      global uchar *scratch, global ulong *witness)
{
    view views[] = {view_at(a, 0, 0), view_at(b, 0, 0), view_at(c, 0, 0)};
    mix_on_device(views, 3, &what, scratch, witness);
}

kernel void mix_tiles(ulong step, global void *a, ulong a_ld, global void *b, ulong b_ld, global void *c,
                      plan what, global uchar *scratch, global ulong *witness)
{
    view views[] = {view_at(a, a_ld, 0), view_at(b, b_ld, 0), view_at(c, 0, 0)};
    mix_on_device(views, 3, &what, scratch, witness);
}

kernel void mix_boxes(ulong step, global void *a, ulong a_ld, ulong a_plane, global void *b, global void *c,
                      ulong c_ld, ulong c_plane, global void *d, ulong d_ld, global void *e, plan what,
                      global uchar *scratch, global ulong *witness)
{
    view views[] = {view_at(a, a_ld, a_plane), view_at(b, 0, 0), view_at(c, c_ld, c_plane),
                    view_at(d, d_ld, 0), view_at(e, 0, 0)};
    mix_on_device(views, 5, &what, scratch, witness);
}

#endif
#endif
