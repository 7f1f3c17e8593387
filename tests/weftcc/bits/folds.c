#include "bits.h"

#include <math.h>
#include <weft/skeletons.h>

typedef weft_array_of(float) floats;

typedef struct moments {
    double of[2];
} moments;

static float entry(long position, long odd_place, float odd, float scale)
{
    return position == odd_place ? odd : scale * fabsf((float)scattered(position));
}

static moments powers(float x)
{
    moments m = {{0}};
    for (int i = 0; i < 7; i++) m.of[i % 2] += x * 0.1 * x + i;
    for (int i = 0; i < 32; i++) m.of[0] += x * (i * 0.1);
    return m;
}

static moments pair_of(float x)
{
    return (moments){{x, x / 3.0}};
}

static void moments_add(moments *into, const moments *from)
{
    for (int i = 0; i < 2; i++) into->of[i] += from->of[i];
}

static void array_print(const char *name, floats a, size_t count)
{
    float *plain = calloc(count, sizeof *plain);
    require(weft_gather(plain, count, a) == WEFT_OK);
    bits_print(name, plain, count * sizeof *plain);
    free(plain);
}

static void array_fill(floats a, long odd_place, float odd, float scale)
{
    require(weft_set(a, weft_map(entry, weft_position(), odd_place, odd, scale)) == WEFT_OK);
}

static void matrix_try(size_t nx, size_t ny)
{
    floats a = weft_new(a, .size = {nx, ny}), rows = weft_new(a, .size = {ny}),
           columns = weft_new(a, .size = {nx});
    const moments none = {{0}};
    float sum, most, greatest = 0;
    moments both[2];
    array_fill(a, -1, 0, 1);
    require(weft_sum(&sum, a) == WEFT_OK);
    require(weft_fold(&both[1], moments_add, none, weft_map(pair_of, a)) == WEFT_OK);
    require(weft_fold(&both[0], moments_add, none, weft_map(powers, a)) == WEFT_OK);
    require(weft_sum(weft_by_row(rows), a) == WEFT_OK);
    require(weft_sum(weft_by_column(columns), a) == WEFT_OK);
    require(weft_maximum(&most, a) == WEFT_OK);
    bits_print("total", &sum, sizeof sum);
    double exact = 0;
    for (long i = 0; i < (long)(nx * ny); i++) {
        exact += entry(i, -1, 0, 1);
        greatest = fmaxf(greatest, entry(i, -1, 0, 1));
    }
    require(fabs(both[1].of[0] / exact - 1) < 1e-10 && fabs(sum / exact - 1) < 1e-3 && most == greatest);
    bits_print("moments", both, sizeof both);
    array_print("rows", rows, ny);
    array_print("columns", columns, nx);
    require(weft_sum(weft_running(columns), columns) == WEFT_OK);
    array_print("scan", columns, nx);
    weft_free(a, rows, columns);
}

/* All but one element are zeros with the sign of `scale`. */
static void extremes_check(long odd_place, float odd, float scale)
{
    floats a = weft_new(a, .size = {203});
    float least, most;
    array_fill(a, odd_place, odd, scale);
    require(weft_minimum(&least, a) == WEFT_OK);
    require(weft_maximum(&most, a) == WEFT_OK);
    require(weft_wait() == WEFT_OK);
    require(isnan(odd) ? isnan(least) && isnan(most)
                       : least == 0 && signbit(least) && most == 0 && !signbit(most));
    weft_free(a);
}

void folds_try(int scale)
{
    /* A row has runs of 64 and of 8 elements, and a rest. */
    matrix_try(83, 5);
    matrix_try(3, 50 * (size_t)scale);
    if (scale > 1) {
        matrix_try(40, 300);
        matrix_try(3001 * (size_t)scale, 2);
        matrix_try(701, 10 * (size_t)scale);
    }
    const long places[] = {0, 99, 198, 202};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        long place = places[i];
        extremes_check(place, NAN, 0);
        extremes_check(place, -0.0F, 0);
        extremes_check(place, 0, -0.0F);
    }
}
