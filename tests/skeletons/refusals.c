/* What only shows when the program runs. */
#include "suite.h"

#include <stdio.h>
#include <string.h>

static long add(long a, long b)
{
    return a + b;
}

static long middle(const long u[3][3])
{
    return u[1][1];
}

static long first(const long *part)
{
    return *part;
}

static void swap(long *a, long *b)
{
    long old = *a;
    *a = *b;
    *b = old;
}

static void refusal_expect(int status, const char *cause, int line)
{
    char place[40];
    snprintf(place, sizeof place, "refusals.c:%d was refused", line);
    require(status == WEFT_EINVAL && strstr(weft_error(), place));
    require_failure(status, cause);
    require_failure(weft_wait(), cause);
}
#define REFUSED(call, cause) refusal_expect(call, cause, __LINE__)

/* The waits that report only what reaches their bytes. */
static void refusal_follow(void)
{
    longs a = weft_new(longs, .size = {6, 5}, .piece = {2, 5}), row = weft_new(longs, .size = {6}),
          copied = weft_new(longs, .size = {6, 5}, .piece = {2, 5}, .spread = WEFT_REPLICATED);
    long total = 0;
    require_ok(weft_set(copied, a));
    require_failure(weft_set(a, row), "the shapes differ");
    require_ok(weft_sum(&total, a));
    require_failure(weft_wait_on(weft_in(&total, 1)), "the shapes differ");
    require_ok(weft_set(copied, a));
    require_failure(weft_array_wait(copied.array, WEFT_IN), "the shapes differ");
    require_failure(weft_wait(), "the shapes differ");

    require_failure(weft_sum(weft_by_row(row), a), "one for each row");
    require_ok(weft_sum(&total, row));
    require_failure(weft_wait_on(weft_in(&total, 1)), "one for each row");
    require_failure(weft_wait(), "one for each row");
    weft_free(a, row, copied);
}

void refusals_try(void)
{
    refusal_follow();
    longs a = weft_new(longs, .size = {6, 5}), b = weft_new(longs, .size = {6, 5}, .halo = {1, 1}),
          tall = weft_new(longs, .size = {5, 6}), cut = weft_new(longs, .size = {6, 5}, .piece = {4, 5}),
          row = weft_new(longs, .size = {6}),
          copied = weft_new(longs, .size = {6, 5}, .spread = WEFT_REPLICATED),
          narrow = {weft_array_create(&(weft_layout){.element = 4, .size = {6, 5}})}, none = {NULL};
    long total = 0;
    REFUSED(weft_set(a, weft_zip(add, b, tall)), "'tall' has 5 x 6 elements, but 'a' has 6 x 5");
    REFUSED(weft_sum(&total, weft_zip(add, a, row)), "'row' has 6 elements, but 'a' has 6 x 5");
    REFUSED(weft_set(a, cut), "'cut' has pieces of 4 x 5 elements, but 'a' has pieces of 6 x 5");
    REFUSED(weft_set(a, narrow), "'narrow' has elements of 4 bytes, but its type says 8");
    REFUSED(weft_set(a, none), "'none' is null");
    REFUSED(weft_sum(weft_by_row(row), a), "'row' has 6 elements, but should have one for each row");
    REFUSED(weft_set(tall, weft_across(row)), "one for each column of a matrix; the pass has 5 x 6");
    REFUSED(weft_set(b, weft_stencil(middle, a)), "needs a halo of 1 x 1, but 'a' has .halo = 0 x 0");
    REFUSED(weft_set(b, weft_stencil(middle, b)), "writes 'b' and also reads its neighbours");
    REFUSED(weft_sum(&total, weft_stencil(middle, row)), "'row' is 1-D, but the function's window is 2-D");
    REFUSED(weft_set(a, weft_map(first, weft_part(cut))), "'cut' has 2 pieces, but 'a' has 1");
    REFUSED(weft_set(row, weft_index(1)), "asks for index 1 of a 1-D array");
    REFUSED(weft_scan(a, add, 0, b), "a scan takes 1-D arrays");
    REFUSED(weft_fold(&total, add, 5, a), "'5' is no identity");
    REFUSED(weft_shift(cut, 0, 1, 0), "'cut' has 6 elements in pieces of 4");
    REFUSED(weft_shift(a, 2, 1, 0), "no dimension 2");
    REFUSED(weft_each(swap, a, copied), "'copied' is spread otherwise");
    require_failure(weft_skeletons_on(7), "takes WEFT_CPU, WEFT_OPENCL or 0");
    require_failure(weft_wait(), "takes WEFT_CPU, WEFT_OPENCL or 0");
    weft_free(a, b, tall, cut, row, copied, narrow);
}
