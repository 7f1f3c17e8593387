/* Merge sort with nested tasks. A task submits a sort of each half and the merge that follows them, and
 * returns without waiting: it counts as finished when its children are. */
#include "example.h"

#include <stdbool.h>
#include <stdlib.h>
#include <weft.h>

static size_t leaf = 1 << 14;

static int keys_compare(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

static void merge_cpu(void *const *arg)
{
    size_t n = weft_arg(arg, 0, size_t), half = n / 2;
    const int *from = arg[1];
    int *to = arg[2];
    for (size_t i = 0, left = 0, right = half; i < n; i++) {
        bool take_left = right == n || (left < half && from[left] <= from[right]);
        to[i] = from[take_left ? left++ : right++];
    }
}

static void sort_cpu(void *const *arg);

static weft_kernel merge = {.name = "merge", .cpu = merge_cpu};
static weft_kernel sort = {.name = "sort", .cpu = sort_cpu};

/* Both arrays hold the same keys, and `keys` ends up sorted. A child may touch only what its parent
 * declared, so the task declares both. */
static void sort_submit(size_t n, int *keys, int *spare)
{
    weft_task(&sort, weft_value(n), weft_inout(keys, n), weft_inout(spare, n));
}

static void sort_cpu(void *const *arg)
{
    size_t n = weft_arg(arg, 0, size_t), half = n / 2;
    int *keys = arg[1], *spare = arg[2];
    if (n <= leaf) {
        qsort(keys, n, sizeof *keys, keys_compare);
        return;
    }
    /* The arrays trade places at each level, so nothing is copied back. */
    sort_submit(half, spare, keys);
    sort_submit(n - half, spare + half, keys + half);
    weft_task(&merge, weft_value(n), weft_in(spare, n), weft_out(keys, n));
}

int main(int argc, char **argv)
{
    size_t n = 1 << 22;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"leaf", &leaf}, {0}}, NULL);

    int *keys = example_allocate(n, sizeof *keys), *spare = example_allocate(n, sizeof *spare);
    int *expected = example_allocate(n, sizeof *expected);
    for (size_t i = 0; i < n; i++) keys[i] = spare[i] = expected[i] = (int)(1e9 * example_noise(i));

    sort_submit(n, keys, spare);
    /* The runtime frees the spare array when the sort is done with it. */
    weft_release(spare, n, free);
    example_require(weft_wait());

    qsort(expected, n, sizeof *expected, keys_compare);
    size_t wrong = 0;
    for (size_t i = 0; i < n; i++) wrong += keys[i] != expected[i];
    free(keys);
    free(expected);
    return example_report(wrong, n);
}
