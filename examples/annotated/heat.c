/* Heat spreading over a plate with one hot edge. A tile's task reads a halo of one cell, which overlaps the
 * tiles around it, and that overlap is all the ordering there is: no barrier separates the steps.
 * usage: heat [SIZE [TILE [STEPS]]] */
#include "arguments.h"

#include <math.h>

static const double diffusion = 0.2;

#pragma weft task in(from[y - 1:h + 2][x - 1:w + 2]) out(to[y:h][x:w]) device(cpu, opencl)
static void relax(int ld, double from[][ld], double to[][ld], int y, int x, int h, int w)
{
#pragma weft for collapse(2)
    for (int i = y; i < y + h; i++)
        for (int j = x; j < x + w; j++)
            to[i][j] = from[i][j] + diffusion * (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] +
                                                 from[i][j + 1] - 4 * from[i][j]);
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1, 2000), tile = argument(argc, argv, 2, 250),
        steps = argument(argc, argv, 3, 200);
    int ld = n + 2;
    double(*now)[ld] = allocate(ld, sizeof *now), (*before)[ld] = allocate(ld, sizeof *before);
    for (int j = 0; j < ld; j++) now[0][j] = before[0][j] = 100.0 * j / ld;

    for (int step = 0; step < steps; step++) {
        double(*oldest)[ld] = before;
        before = now;
        now = oldest;
        for (int y = 1; y <= n; y += tile)
            for (int x = 1; x <= n; x += tile)
                relax(ld, before, now, y, x, least(tile, n + 1 - y), least(tile, n + 1 - x));
    }

    double heat = 0, change = 0;
    for (int y = 1; y <= n; y += tile) {
        int h = least(tile, n + 1 - y);
#pragma weft task in(now[y:h][1:n], before[y:h][1:n]) reduce(+: heat) reduce(max: change) device(cpu, opencl)
#pragma weft for collapse(2)
        for (int i = y; i < y + h; i++) {
            for (int j = 1; j <= n; j++) {
                heat += now[i][j];
                change = fmax(change, fabs(now[i][j] - before[i][j]));
            }
        }
    }
#pragma weft wait
    printf("heat %.12g\nlargest change in the last step %.12g\n", heat, change);
    free(now);
    free(before);
}
