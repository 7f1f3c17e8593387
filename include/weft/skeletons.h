/* Skeletons: plain C functions applied to every element of distributed arrays. weftcc compiles them into
 * CPU loops and OpenCL kernels. docs/skeletons.md has the full contract.
 *
 *     weft_array_of(double) a = weft_new(a, .size = {n, n});
 *     weft_set(a, weft_map(entry, weft_index(0), weft_index(1)));
 *     weft_sum(&total, weft_map(square, a));
 *     weft_wait();
 *
 * As with <weft/arrays.h>, every rank makes the same calls in the same order, outside tasks. */
#ifndef WEFT_SKELETONS_H
#define WEFT_SKELETONS_H

#include <weft/arrays.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Arrays ---- */

/* An array that knows its element type. `.array` is for the calls of <weft/arrays.h>. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define weft_array_of(T)   \
    union {                \
        weft_array *array; \
        T *weft_element_;  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* weft_new(variable or its type, fields of a weft_layout...). If that is refused, `.array` is NULL. */
#define weft_new(like, ...)                \
    ((__typeof__(like)){weft_array_create( \
        &(weft_layout){.element = sizeof *((__typeof__(like) *)0)->weft_element_, __VA_ARGS__})})
/* Up to eight arrays. It returns at once, as weft_array_destroy does. */
#define weft_free(...)                                                                              \
    WEFT_FREE_(__VA_ARGS__, WEFT_NONE_, WEFT_NONE_, WEFT_NONE_, WEFT_NONE_, WEFT_NONE_, WEFT_NONE_, \
               WEFT_NONE_, WEFT_NONE_, 0)

/* Tasks that copy all `n` elements to or from plain memory, on every rank. */
#define weft_gather(p, n, a) weft_array_gather(WEFT_HOLDING_(a, p), weft_out(p, n), WEFT_EVERY_RANK)
#define weft_scatter(a, p, n) weft_array_scatter(WEFT_HOLDING_(a, p), weft_in(p, n), WEFT_EVERY_RANK)

/* ---- Skeletons. Each submits the tasks of one pass over its term `x`, and returns a status. ---- */

#define weft_set(/* out, x */...) weft_skeleton_(WEFT_SET_, __VA_ARGS__)
/* For a function that changes elements through its pointer parameters. */
#define weft_each(/* function, terms */...) weft_skeleton_(WEFT_EACH_, weft_map(__VA_ARGS__))

/* A target is the address of a variable, to be read after a wait, or one of the three below. */
#define weft_fold(/* target, function, identity, x */...) weft_skeleton_(WEFT_FOLD_, __VA_ARGS__)
#define weft_sum(/* target, x */...) weft_skeleton_(WEFT_SUM_, __VA_ARGS__)
#define weft_product(...) weft_skeleton_(WEFT_PRODUCT_, __VA_ARGS__)
#define weft_minimum(...) weft_skeleton_(WEFT_MINIMUM_, __VA_ARGS__)
#define weft_maximum(...) weft_skeleton_(WEFT_MAXIMUM_, __VA_ARGS__)

#define weft_by_row(out) weft_term_(WEFT_BY_ROW_, out)
#define weft_by_column(out) weft_term_(WEFT_BY_COLUMN_, out)
#define weft_running(out) weft_term_(WEFT_RUNNING_, out)

#define weft_scan(out, /* function, identity, x */...) weft_fold(weft_running(out), __VA_ARGS__)
#define weft_shift(a, dimension, by, skew) weft_set(a, weft_shifted(a, dimension, by, skew))

/* Keeps later skeletons to WEFT_CPU or to WEFT_OPENCL. With 0, as at the start, the scheduler decides. */
WEFT_API int weft_skeletons_on(int processors);

/* ---- Terms: an array, which stands for each of its elements; a value; or one of these. ---- */

#define weft_map(/* function, terms */...) weft_term_(WEFT_MAP_, __VA_ARGS__)
#define weft_zip(...) weft_map(__VA_ARGS__)
#define weft_stencil(function, ...) weft_map(function, WEFT_FIRST_AROUND_(__VA_ARGS__))
#define weft_pairs(function, down, ...) weft_map(function, weft_down(down), WEFT_FIRST_ACROSS_(__VA_ARGS__))

#define weft_index(dimension) weft_term_(WEFT_INDEX_, dimension)
#define weft_local_index(dimension) weft_term_(WEFT_LOCAL_INDEX_, dimension) /* within the piece */
#define weft_position() weft_term_(WEFT_POSITION_) /* in which index 0 runs fastest */

#define weft_around(a) weft_term_(WEFT_AROUND_, a) /* for a parameter such as `const float u[3][3]` */
#define weft_all(a) weft_term_(WEFT_ALL_, a)       /* for a `const T *` */
#define weft_part(a) weft_term_(WEFT_PART_, a)     /* likewise, the piece at the current piece's index */
#define weft_down(a) weft_term_(WEFT_DOWN_, a)     /* a[weft_index(1)] */
#define weft_across(a) weft_term_(WEFT_ACROSS_, a) /* a[weft_index(0)] */
/* The element in the piece that lies `by + skew * i` further round that dimension, where i is the piece's
 * index 1 for dimension 0, and else its index 0. weft_part takes this in place of an array. */
#define weft_shifted(a, dimension, by, skew) weft_term_(WEFT_SHIFTED_, a, dimension, by, skew)
/* A variable as earlier tasks leave it, such as the target of a fold, with no wait. */
#define weft_result(variable) weft_term_(WEFT_RESULT_, &(variable))
/* A weft_rng that depends on the seed and the element's position alone. */
#define weft_random(seed) weft_map(weft_rng_at, seed, weft_position())

/* ---- Random numbers: SplitMix64 (Steele, Lea and Flood 2014), which is not for cryptography ---- */

typedef struct weft_rng {
    uint64_t state;
} weft_rng;

static inline uint64_t weft_rng_bits(weft_rng *rng)
{
    uint64_t bits = rng->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline weft_rng weft_rng_at(uint64_t seed, uint64_t position)
{
    weft_rng rng = {seed};
    rng.state = weft_rng_bits(&rng) ^ position;
    rng.state = weft_rng_bits(&rng);
    return rng;
}

/* At least 0, and below 1. */
static inline double weft_uniform(weft_rng *rng)
{
    return (double)(int64_t)(weft_rng_bits(rng) >> 11) * 0x1p-53;
}

static inline float weft_uniformf(weft_rng *rng)
{
    return (float)(int32_t)(weft_rng_bits(rng) >> 40) * 0x1p-24F;
}

/* ---- Details: what weftcc reads ---- */

enum weft_form_ {
    WEFT_SET_,
    WEFT_EACH_,
    WEFT_FOLD_,
    WEFT_SUM_,
    WEFT_PRODUCT_,
    WEFT_MINIMUM_,
    WEFT_MAXIMUM_,
    /* Targets */
    WEFT_TOTAL_,
    WEFT_BY_ROW_,
    WEFT_BY_COLUMN_,
    WEFT_RUNNING_,
    /* Terms that are computed */
    WEFT_MAP_,
    WEFT_INDEX_,
    WEFT_LOCAL_INDEX_,
    WEFT_POSITION_,
    /* Terms in plain memory */
    WEFT_VALUE_,
    WEFT_RESULT_,
    /* Arrays that a task gets all of */
    WEFT_ALL_,
    WEFT_DOWN_,
    WEFT_ACROSS_,
    /* Arrays that go piece by piece */
    WEFT_PART_,
    /* Of those, the ones with the pass's own shape. A task gets its box, and two pitches. */
    WEFT_ELEMENT_,
    WEFT_AROUND_,
    WEFT_SHIFTED_,
};

#if __has_attribute(error)
__attribute__((error("a file with skeletons must be compiled by weftcc")))
#endif
int weft_skeleton_(int form, ...);
const struct weft_term_ *weft_term_(int form, ...);

struct weft_none_ {
    weft_array *array;
    char weft_free_takes_at_most_8;
};
#define WEFT_NONE_ ((struct weft_none_){0, 0})
#define WEFT_DROP_(a, b) weft_array_destroy((a).array), weft_array_destroy((b).array)
#define WEFT_FREE_(a, b, c, d, e, f, g, h, end, ...)                                              \
    ((void)(end).weft_free_takes_at_most_8, WEFT_DROP_(a, b), WEFT_DROP_(c, d), WEFT_DROP_(e, f), \
     WEFT_DROP_(g, h))

#define WEFT_HOLDING_(a, p)                                                                            \
    __extension__({                                                                                    \
        _Static_assert(__builtin_types_compatible_p(__typeof__(*(a).weft_element_), __typeof__(*(p))), \
                       "weft: the array and the plain memory have different element types");           \
        (a).array;                                                                                     \
    })
#define WEFT_FIRST_AROUND_(a, ...) weft_around(a), ##__VA_ARGS__
#define WEFT_FIRST_ACROSS_(a, ...) weft_across(a), ##__VA_ARGS__

/* ---- Details: what weftcc writes ---- */

enum { WEFT_MOST_OPERANDS_ = 32, WEFT_MOST_IN_PIECES_ = 15, WEFT_FOLD_ITEMS_ = 128, WEFT_SCAN_SHARE_ = 1024 };

typedef struct weft_operand_ {
    const char *name;
    int form, mode, is_shifted;
    size_t size, alignment; /* of an element */
    int dimensions;         /* of a window */
    size_t radius[3];
} weft_operand_;

/* A fold's first two operands are its target and its identity. A kernel takes a weft_frame_, the operands
 * that are terms, and for a fold the place of its partial results. */
typedef struct weft_pass_ {
    const char *name, *file;
    long line;
    int shape;      /* WEFT_EACH_, or a target's form */
    int is_heavy;   /* an element function has a loop that is not tiny */
    int is_local;   /* it has a weft_local_index */
    int dimensions; /* the fewest that its indices need */
    size_t count;
    const weft_operand_ *operands;
    weft_kernel kernel, carry; /* `carry` ends a scan, and takes only the first operand */
    weft_reducer op;
    int (*is_neutral)(const void *identity); /* may be NULL */
} weft_pass_;

/* The box of one task, which lies at `offset` in its piece if the pass is local. A fold has a partial result
 * for each `share` of it. */
typedef struct weft_frame_ {
    size_t size[3], origin[3], offset[3], whole[3], share[3];
} weft_frame_;

typedef struct weft_shift_ {
    weft_array *array;
    long dimension, by, skew;
} weft_shift_;

/* For each operand, `arguments` has a weft_array, a weft_shift_ or the address of plain memory. */
WEFT_API int weft_pass_run_(weft_pass_ *pass, const void *const *arguments);

#ifdef __cplusplus
}
#endif

#endif
