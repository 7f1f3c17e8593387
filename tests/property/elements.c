/* The element types of random accesses, their reducers, and the items that declare them. */
#include "program.h"

typedef struct triple {
    uint8_t bytes[3];
} triple;

typedef struct record {
    uint32_t words[5];
} record;

static void combine(void *into, const void *from, size_t count, uint32_t size, enum effect effect)
{
    const uint8_t *operands = from;
    for (size_t i = 0; i < count * size; i += size)
        element_apply((uint8_t *)into + i, size, effect, operands[i] | operands[i + size - 1] << 8);
}

static void bytes_add(void *into, const void *from, size_t count)
{
    combine(into, from, count, 1, EFFECT_SUM);
}

static void bytes_xor(void *into, const void *from, size_t count)
{
    combine(into, from, count, 1, EFFECT_XOR);
}

static void shorts_add(void *into, const void *from, size_t count)
{
    combine(into, from, count, 2, EFFECT_SUM);
}

static void shorts_multiply(void *into, const void *from, size_t count)
{
    combine(into, from, count, 2, EFFECT_PRODUCT);
}

static void triples_xor(void *into, const void *from, size_t count)
{
    bytes_xor(into, from, count * sizeof(triple));
}

static void records_add(void *into, const void *from, size_t count)
{
    bytes_add(into, from, count * sizeof(record));
}

static const uint16_t one = 1;
static const weft_reducer sum_u8 = {"sum_u8", 1, NULL, bytes_add, WEFT_TYPE_UNSIGNED},
                          xor_u8 = {"xor_u8", 1, NULL, bytes_xor, WEFT_TYPE_OTHER},
                          sum_u16 = {"sum_u16", 2, NULL, shorts_add, WEFT_TYPE_OTHER},
                          prod_u16 = {"prod_u16", 2, &one, shorts_multiply, WEFT_TYPE_UNSIGNED},
                          xor_triple = {"xor_triple", sizeof(triple), NULL, triples_xor, WEFT_TYPE_OTHER},
                          add_record = {"add_record", sizeof(record), NULL, records_add, WEFT_TYPE_OTHER};

/* Structs can overlap at any multiple of their alignment, so their reducers work on single bytes. */
#define ELEMENTS(X)                                                        \
    X(uint8_t, &sum_u8, EFFECT_SUM, &xor_u8, EFFECT_XOR)                   \
    X(uint16_t, &sum_u16, EFFECT_SUM, &prod_u16, EFFECT_PRODUCT)           \
    X(triple, &xor_triple, EFFECT_XOR, &xor_triple, EFFECT_XOR)            \
    X(uint32_t, &weft_sum_u32, EFFECT_SUM, &weft_prod_u32, EFFECT_PRODUCT) \
    X(int32_t, &weft_max_i32, EFFECT_MAX, &weft_min_i32, EFFECT_MIN)       \
    X(int64_t, &weft_sum_i64, EFFECT_SUM, &weft_min_i64, EFFECT_MIN)       \
    X(record, &add_record, EFFECT_ADD, &add_record, EFFECT_ADD)

#define DESCRIBE(T, op, effect, other_op, other_effect) \
    {#T, sizeof(T), _Alignof(T), {{op, effect}, {other_op, other_effect}}},
const element elements[ELEMENT_KINDS] = {ELEMENTS(DESCRIBE)};

#define BY_MODE(suffix, ...)                                  \
    (r->mode == WEFT_IN    ? weft_in##suffix(p, __VA_ARGS__)  \
     : r->mode == WEFT_OUT ? weft_out##suffix(p, __VA_ARGS__) \
                           : weft_inout##suffix(p, __VA_ARGS__))

#define DEFINE_ITEM(T, ...)                                                             \
    static weft_item item_##T(const region *r, void *start)                             \
    {                                                                                   \
        __typeof__(T) *p = start;                                                       \
        if (r->mode == WEFT_COMMUTE) return weft_commute(p, r->nx);                     \
        if (r->mode == WEFT_REDUCE)                                                     \
            return weft_reduce(p, r->nx, elements[r->element].reducers[r->reducer].op); \
        if (r->rank == 1) return BY_MODE(, r->nx);                                      \
        if (r->rank == 2) return BY_MODE(2d, r->nx, r->ny, r->ld);                      \
        return BY_MODE(3d, r->nx, r->ny, r->nz, r->ld, r->plane);                       \
    }
ELEMENTS(DEFINE_ITEM)

#define NAME_ITEM(T, ...) item_##T,

weft_item region_item(const region *r)
{
    static weft_item (*const items[])(const region *, void *) = {ELEMENTS(NAME_ITEM)};
    weft_item item = items[r->element](r, r->space->host + r->offset);
    return r->after ? weft_after(item) : item;
}
