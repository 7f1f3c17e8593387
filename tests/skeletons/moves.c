/* Skeletons whose elements come from elsewhere. */
#include "suite.h"

static long mirrored(const long *all, size_t count, size_t position)
{
    return all[count - 1 - position];
}

static void reversal_try(const struct trial *trial)
{
    longs a = input_new(trial, trial->in), b = array_new(trial->out);
    repeats_begin(trial);
    for (int i = 0; i < 3; i++) {
        longs from = i ? b : a;
        require_ok(weft_set(b, weft_map(mirrored, weft_all(from), trial->count, weft_position())));
    }
    require_ok(weft_set(a, b));
    repeats_end(trial);
    long *got = array_read(a);
    for (size_t i = 0; i < trial->count; i++) require(got[i] == trial->plain[trial->count - 1 - i]);
    free(got);
    weft_free(a, b);
}

static long from_last_row(const long *part, size_t x, size_t width, size_t height)
{
    return part[(height - 1) * width + x];
}

/* Where the element at (x, y) comes from. */
static void shift_undo(const struct trial *trial, const size_t piece[3], long at[2], int d, long by,
                       long skew)
{
    long n = (long)trial->size[d];
    at[d] = ((at[d] + (by + skew * (at[!d] / (long)piece[!d])) * (long)piece[d]) % n + n) % n;
}

static void shifts_try(const struct trial *trial)
{
    longs a = input_new(trial, trial->in), b = array_new(trial->out);
    const size_t *piece = weft_array_layout(a.array)->piece;
    if (trial->size[0] % piece[0] == 0 && trial->size[1] % piece[1] == 0) {
        repeats_begin(trial);
        for (int d = 0; d < 3; d++) require_ok(weft_shift(a, d % 2, 1 - 3 * d, d));
        require_ok(weft_set(b, weft_map(from_last_row, weft_part(weft_shifted(a, 0, 1, 0)),
                                        weft_local_index(0), piece[0], piece[1])));
        repeats_end(trial);
        long *shifted = array_read(a), *got = array_read(b);
        EACH_CELL (trial, x, y, z, i) {
            long at[] = {(long)x, (long)y};
            for (int left = trial->times; left; left--)
                for (int d = 2; d >= 0; d--) shift_undo(trial, piece, at, d % 2, 1 - 3 * d, d);
            require(shifted[i] == trial->plain[at[1] * trial->size[0] + at[0]]);
            require(got[i] == shifted[(y / piece[1] * piece[1] + piece[1] - 1) * trial->size[0] +
                                      (x + piece[0]) % trial->size[0]]);
        }
        free(shifted);
        free(got);
    }
    weft_free(a, b);
}

void moves_try(const struct trial *trial)
{
    reversal_try(trial);
    if (trial->in.dimensions == 2) shifts_try(trial);
}
