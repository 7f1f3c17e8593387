#include "layout.h"

#include <math.h>
#include <stdbool.h>

/* In elements. A piece should stay in a core's cache, but a rank needs several to keep its cores busy, and
 * few enough for each to be worth a launch on a device. */
enum { SMALLEST_PIECE = 1024, USUAL_PIECE = 32768, FEWEST_PER_RANK = 8, MOST_PER_RANK = 512, LONG_ROWS = 8 };
#define MAX_PIECES 0x1p28

static double volume(const size_t size[3])
{
    return (double)size[0] * (double)size[1] * (double)size[2];
}

static void choose_piece(weft_layout *layout, int ranks)
{
    size_t *piece = layout->piece;
    bool open[3];
    for (int d = 0; d < 3; d++) {
        open[d] = piece[d] == 0;
        if (open[d] || piece[d] > layout->size[d]) piece[d] = layout->size[d] ? layout->size[d] : 1;
    }
    double share = volume(layout->size) / ranks;
    double target =
        fmax(fmax(fmin(share / FEWEST_PER_RANK, USUAL_PIECE), SMALLEST_PIECE), share / MOST_PER_RANK);
    while (volume(piece) > target) {
        int longest = -1;
        double length = 0;
        for (int d = 0; d < 3; d++) {
            double weighed = (double)piece[d] / (d == 0 ? LONG_ROWS : 1);
            if (!open[d] || piece[d] == 1 || weighed < length) continue;
            longest = d;
            length = weighed;
        }
        if (longest < 0) return;
        piece[longest] = divide_up(piece[longest], 2);
    }
}

/* The busiest rank's share of the pieces, and a little for each cut that halos and panels must cross. */
static double grid_cost(const size_t counts[3], const int grid[3])
{
    double load = 1, cuts = 0;
    for (int d = 0; d < 3; d++) {
        double count = counts[d] ? (double)counts[d] : 1;
        load *= ceil(count / grid[d]) / count * grid[d];
        cuts += (grid[d] - 1) / count;
    }
    return load + cuts / 2;
}

static bool grid_is_allowed(const weft_layout *layout, const int grid[3])
{
    for (int d = 0; d < 3; d++)
        if (layout->grid[d] && layout->grid[d] != grid[d]) return false;
    return true;
}

/* A tie goes to the later dimensions, whose faces are contiguous. */
static bool choose_grid(weft_layout *layout, const size_t counts[3], int ranks)
{
    int best[3] = {0};
    double least = INFINITY;
    for (int x = 1; x <= ranks; x++) {
        for (int y = 1; ranks % x == 0 && y <= ranks / x; y++) {
            int grid[3] = {x, y, ranks / x / y};
            if (ranks / x % y || !grid_is_allowed(layout, grid) || grid_cost(counts, grid) > least - 1e-9)
                continue;
            least = grid_cost(counts, grid);
            for (int d = 0; d < 3; d++) best[d] = grid[d];
        }
    }
    for (int d = 0; d < 3; d++) layout->grid[d] = best[d];
    return best[0] != 0;
}

const char *layout_complete(weft_layout *layout, int ranks)
{
    if (layout->element == 0) return "its elements have 0 bytes; set .element to the size of one";
    if (layout->dimensions == 0) layout->dimensions = layout->size[2] ? 3 : layout->size[1] ? 2 : 1;
    if (layout->dimensions < 1 || layout->dimensions > 3) return "it must have 1 to 3 dimensions";
    if ((unsigned)layout->spread > WEFT_REPLICATED) return "its spread is no value of enum weft_spread";
    double bytes = (double)layout->element;
    for (int d = 0; d < 3; d++) {
        if ((unsigned)layout->edge[d] > WEFT_MIRRORED) return "an edge is no value of enum weft_edge";
        if (d >= layout->dimensions && (layout->size[d] > 1 || layout->halo[d] || layout->grid[d] > 1))
            return "it has a size, halo or grid in a dimension that it lacks";
        if (d >= layout->dimensions) layout->size[d] = layout->piece[d] = layout->grid[d] = 1;
        bytes *= fmax((double)layout->size[d] + 2 * (double)layout->halo[d], 1);
    }
    if (bytes > 0x1p60) return "its size overflows; is a size or halo negative?";

    choose_piece(layout, ranks);
    size_t counts[3];
    double pieces = 1;
    for (int d = 0; d < 3; d++) {
        counts[d] = divide_up(layout->size[d], layout->piece[d]);
        pieces *= fmax((double)counts[d], 1);
    }
    if (pieces > MAX_PIECES) return "it has more than 2^28 pieces";
    return choose_grid(layout, counts, ranks) ? NULL : "its grid does not multiply to the number of ranks";
}
