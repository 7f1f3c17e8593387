/* The kernels. weftcc makes tasks of them for CPUs and devices, and any other compiler plain functions. */
#include "scheme.h"

static inline bool site_covers(int coordinate)
{
    return (unsigned)(coordinate - SITE_FIRST) % SITE_PERIOD < SITE_WIDTH;
}

/* Reactions act on what diffusion has left. STEP is the limit for diffusion alone, so adding the two changes
 * together would be unstable. */
#pragma weft task in(from[0:d + 2][0:h + 2][0:FIELDS * w + 2]) overwrite(to[0:d][0:h][0:FIELDS * w]) \
                                       priority(is_urgent) device(cpu, opencl)
void block_advance(int w, int h, int d, block at, bool reacts, bool is_urgent, int rows, int ld,
                   const double from[][rows][ld], double to[][rows][ld])
{
    (void)is_urgent;
#pragma weft for
    for (int z = 1; z <= d; z++) {
#pragma weft for
        for (int y = 1; y <= h; y++) {
            /* At a wall a voxel is its own neighbour, so nothing flows. */
            int south = y - (at.y + y > 1), north = y + (at.y + y < at.ny);
            int below = z - (at.z + z > 1), above = z + (at.z + z < at.nz);
            double dt = reacts ? STEP : 0;
            double release = site_covers(at.z + z - 1) && site_covers(at.y + y - 1) ? dt * RELEASE_RATE : 0;
#pragma weft for
#pragma omp simd
            for (int x = 0; x < w; x++) {
                double calcium = 0, store = 0, bound = 0;
                double west_is_open = x > 0, east_is_open = x < w - 1;
#pragma GCC unroll 6
                for (int f = 0; f < FIELDS; f++) {
                    long i = 1 + (long)f * w + x;
                    double value = from[z][y][i];
                    double excess = west_is_open * (from[z][y][i - 1] - value) +
                                    east_is_open * (from[z][y][i + 1] - value) +
                                    (from[z][south][i] + from[z][north][i] +
                                     (from[below][y][i] + from[above][y][i]) - 4 * value);
                    if (model[f].diffusion > 0)
                        value += STEP / (SPACING * SPACING) * model[f].diffusion * excess;
                    if (f == FREE) {
                        calcium = value;
                    } else if (f == STORE) {
                        store = value;
                    } else {
                        double binds =
                            dt * (model[f].on * (model[f].total - value) * calcium - model[f].off * value);
                        to[z - 1][y - 1][i - 1] = value + binds;
                        bound += binds;
                    }
                }
                double closed = release * site_covers(x) * (store - calcium + bound);
                to[z - 1][y - 1][FREE * w + x] = calcium - bound + STORE_SHARE * closed;
                to[z - 1][y - 1][STORE * w + x] = store - (1 - STORE_SHARE) * closed;
            }
        }
    }
}

/* Wide sums, so that their rounding does not hide how well the scheme conserves. */
#pragma weft task in(values[0:d][0:h][0:FIELDS * w]) reduce(+: totals[0:FIELDS])
void block_total(int w, int h, int d, int rows, int ld, const double values[][rows][ld], double *totals)
{
    for (int f = 0; f < FIELDS; f++) {
        long double sum = 0;
        for (int z = 0; z < d; z++)
            for (int y = 0; y < h; y++)
                for (int x = 0; x < w; x++) sum += values[z][y][f * w + x];
        totals[f] += (double)sum;
    }
}
