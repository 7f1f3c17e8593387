/* The built-in reducers. */
#include <math.h>
#include <weft.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define REDUCER(name, T, kind, neutral, expression)                        \
    static void name##_combine(void *into, const void *from, size_t count) \
    {                                                                      \
        for (size_t i = 0; i < count; i++) {                               \
            T a = ((T *)into)[i], b = ((const T *)from)[i];                \
            ((T *)into)[i] = (T)(expression);                              \
        }                                                                  \
    }                                                                      \
    static const T name##_identity = neutral;                              \
    const weft_reducer name = {#name, sizeof(T), &name##_identity, name##_combine, kind};

#define INTEGER_CHOICE(beats, sign) (b beats a ? b : a)
/* A NaN wins, and -0 is below +0, so the order of the operands changes no bit. Comparing a NaN would trap. */
#define FLOAT_CHOICE(beats, sign) \
    (isunordered(a, b) ? NAN : a beats b ? a : b beats a ? b : (signbit(a) != 0) == (sign) ? a : b)

/* Integers are added and multiplied as `Wrapping`, since partial results may overflow where the
 * sequential ones do not. */
#define REDUCERS(suffix, T, Wrapping, kind, CHOICE, least, greatest)  \
    REDUCER(weft_sum_##suffix, T, kind, 0, (Wrapping)a + (Wrapping)b) \
    REDUCER(weft_prod_##suffix, T, kind, 1, (Wrapping)a *(Wrapping)b) \
    REDUCER(weft_min_##suffix, T, kind, greatest, CHOICE(<, 1))       \
    REDUCER(weft_max_##suffix, T, kind, least, CHOICE(>, 0))
/* NOLINTEND(bugprone-macro-parentheses) */

REDUCERS(f32, float, float, WEFT_TYPE_FLOAT, FLOAT_CHOICE, -INFINITY, INFINITY)
REDUCERS(f64, double, double, WEFT_TYPE_FLOAT, FLOAT_CHOICE, -INFINITY, INFINITY)
REDUCERS(i32, int32_t, uint32_t, WEFT_TYPE_SIGNED, INTEGER_CHOICE, INT32_MIN, INT32_MAX)
REDUCERS(i64, int64_t, uint64_t, WEFT_TYPE_SIGNED, INTEGER_CHOICE, INT64_MIN, INT64_MAX)
REDUCERS(u32, uint32_t, uint32_t, WEFT_TYPE_UNSIGNED, INTEGER_CHOICE, 0, UINT32_MAX)
REDUCERS(u64, uint64_t, uint64_t, WEFT_TYPE_UNSIGNED, INTEGER_CHOICE, 0, UINT64_MAX)
