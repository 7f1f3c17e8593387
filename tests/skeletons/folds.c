#include "suite.h"

#include <limits.h>
#include <math.h>
#include <string.h>

typedef struct peak {
    float height;
    long place;
} peak;

typedef struct histogram {
    int bins[40];
} histogram;

static peak peak_at(long x, long place)
{
    return (peak){(float)x, place};
}

static peak higher(peak a, peak b)
{
    return b.height > a.height || (b.height == a.height && b.place < a.place) ? b : a;
}

static histogram counted(long x)
{
    histogram h = {{0}};
    h.bins[labs(x) % 40] = 1;
    return h;
}

static void merge(histogram *into, const histogram *from)
{
    for (int i = 0; i < 40; i++) into->bins[i] += from->bins[i];
}

static double sign(long x)
{
    return x < 0 ? -1 : 1;
}

/* Changes the element, so it shows if it is called twice. */
static long bumped(long *x)
{
    return ++*x;
}

static void totals_try(const struct trial *trial, longs a)
{
    const peak none = {-INFINITY, LONG_MAX};
    const histogram empty = {{0}};
    longs b = input_new(trial, trial->out);
    long least, most, expected_least = LONG_MAX, expected_most = LONG_MIN;
    double product, expected_product = 1;
    peak top, expected_top = none;
    histogram counts, expected_counts = empty;
    repeats_begin(trial);
    require_ok(weft_minimum(&least, a));
    require_ok(weft_maximum(&most, weft_map(bumped, b)));
    require_ok(weft_product(&product, weft_map(sign, a)));
    require_ok(weft_fold(&top, higher, none, weft_map(peak_at, a, weft_position())));
    require_ok(weft_fold(&counts, merge, empty, weft_map(counted, a)));
    repeats_end(trial);
    long *got = array_read(b);
    for (size_t i = 0; i < trial->count; i++) {
        long x = trial->plain[i];
        require(got[i] == x + trial->times);
        if (x < expected_least) expected_least = x;
        if (got[i] > expected_most) expected_most = got[i];
        expected_product *= sign(x);
        expected_top = higher(expected_top, peak_at(x, (long)i));
        expected_counts.bins[labs(x) % 40]++;
    }
    require(least == expected_least && most == expected_most && product == expected_product);
    require(top.height == expected_top.height && top.place == expected_top.place);
    require(memcmp(&counts, &expected_counts, sizeof counts) == 0);
    free(got);
    weft_free(b);
}

static long gap(long down, long across, long scale)
{
    return down * scale - across;
}

static void lines_try(const struct trial *trial, longs a)
{
    size_t nx = trial->size[0], ny = trial->size[1];
    longs rows = weft_new(longs, .size = {ny}, .spread = trial->out.spread),
          columns = weft_new(longs, .size = {nx}, .spread = trial->out.spread), b = array_new(trial->out);
    long *row_sums = calloc(ny + 1, sizeof(long)), *column_sums = calloc(nx + 1, sizeof(long));
    EACH_CELL (trial, x, y, z, i) {
        row_sums[y] += trial->plain[i];
        column_sums[x] += trial->plain[i];
    }
    repeats_begin(trial);
    require_ok(weft_sum(weft_by_row(rows), a));
    require_ok(weft_sum(weft_by_column(columns), a));
    require_ok(weft_set(b, weft_pairs(gap, rows, columns, 3)));
    require_ok(weft_sum(weft_by_row(rows), weft_pairs(gap, rows, columns, 3)));
    repeats_end(trial);
    long *pairs = array_read(b), *got = array_read(rows);
    EACH_CELL (trial, x, y, z, i) {
        require(pairs[i] == gap(row_sums[y], column_sums[x], 3));
        got[y] -= pairs[i];
    }
    for (size_t y = 0; y < ny; y++) require(got[y] == 0);
    free(pairs);
    free(got);
    free(row_sums);
    free(column_sums);
    weft_free(rows, columns, b);
}

/* Maps x -> ax + b of 16-bit numbers, as a << 16 | b. Composing them is not commutative. */
static long composed(long first, long then)
{
    return ((first >> 16) * (then >> 16) & 0xffff) << 16 |
           (((first & 0xffff) * (then >> 16) + then) & 0xffff);
}

static long affine(long x)
{
    return (labs(x) | 1) << 16 | (x & 0xffff);
}

static void scan_try(const struct trial *trial, longs a)
{
    longs b = array_new(trial->out);
    repeats_begin(trial);
    require_ok(weft_scan(b, composed, 1 << 16, weft_map(affine, a)));
    require_ok(weft_sum(weft_running(b), b));
    repeats_end(trial);
    long *got = array_read(b), running = 1 << 16, sum = 0;
    for (size_t i = 0; i < trial->count; i++) {
        sum += running = composed(running, affine(trial->plain[i]));
        require(got[i] == sum);
    }
    free(got);
    weft_free(b);
}

void folds_try(const struct trial *trial)
{
    longs a = input_new(trial, trial->in);
    totals_try(trial, a);
    if (trial->in.dimensions == 1) scan_try(trial, a);
    if (trial->in.dimensions == 2) lines_try(trial, a);
    weft_free(a);
}
