/* A recursive task. It need not wait for its children: it counts as finished when they are, and the merge
 * follows the two halves because it names their memory.
 * usage: mergesort [COUNT [LEAF]] */
#include "arguments.h"

#include <string.h>

static void merge(size_t half, size_t n, unsigned *keys, unsigned *spare)
{
    memcpy(spare, keys, half * sizeof *keys);
    for (size_t left = 0, right = half, to = 0; left < half; to++)
        keys[to] = right == n || spare[left] <= keys[right] ? spare[left++] : keys[right++];
}

static void sort_here(size_t n, unsigned *keys, unsigned *spare)
{
    if (n < 2) return;
    sort_here(n / 2, keys, spare);
    sort_here(n - n / 2, keys + n / 2, spare);
    merge(n / 2, n, keys, spare);
}

#pragma weft task inout(keys[0:n], spare[0:n])
static void sort(size_t n, unsigned *keys, unsigned *spare, size_t leaf)
{
    if (n <= leaf) {
        sort_here(n, keys, spare);
        return;
    }
    size_t half = n / 2;
    sort(half, keys, spare, leaf);
    sort(n - half, keys + half, spare + half, leaf);
#pragma weft task inout(keys[0:n], spare[0:half])
    merge(half, n, keys, spare);
}

int main(int argc, char **argv)
{
    size_t n = argument(argc, argv, 1, 10000000), leaf = argument(argc, argv, 2, 4096);
    unsigned *keys = allocate(n, sizeof *keys), *spare = allocate(n, sizeof *spare), state = 1;
    for (size_t i = 0; i < n; i++) keys[i] = state = state * 1664525 + 1013904223;

    sort(n, keys, spare, leaf);
#pragma weft wait

    size_t disorder = 0;
    unsigned checksum = keys[0];
    for (size_t i = 1; i < n; i++) {
        disorder += keys[i - 1] > keys[i];
        checksum = checksum * 31 + keys[i];
    }
    printf("%zu keys are out of order\nchecksum %08x\n", disorder, checksum);
    free(keys);
    free(spare);
    return disorder != 0;
}
