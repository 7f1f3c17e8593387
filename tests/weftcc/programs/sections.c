/* Sections and loops on a device, where tiles are packed and buffers start at the section. */
#include <stdio.h>

enum { NZ = 7, NY = 9, NX = 11, SPECIES = 2 };

typedef struct field {
    int n;
    double *values;
} field;

static double laplacian(int ny, int nx, double u[][ny][nx][SPECIES], int k, int j, int i, int s)
{
    const double *centre = u[k][j][i];
    return u[k - 1][j][i][s] + u[k + 1][j][i][s] + u[k][j - 1][i][s] + u[k][j + 1][i][s] + u[k][j][i - 1][s] +
           u[k][j][i + 1][s] - 6 * centre[s];
}

#pragma weft task in(u[z - 1:d + 2][y - 1:h + 2][x - 1:w + 2]) out(v[z:d][y:h][x:w][0:SPECIES]) \
                                        device(cpu, opencl)
static void diffuse(int ny, int nx, double u[][ny][nx][SPECIES], double v[][ny][nx][SPECIES], int z, int y,
                    int x, int d, int h, int w)
{
#pragma weft for
    for (int k = z; k < z + d; k++) {
        const double rate = 0.1 / k;
#pragma weft for collapse(2)
        for (int j = y; j <= y + h - 1; j++)
            for (int i = x; x + w > i; ++i)
                for (int s = 0; s < SPECIES; s++)
                    v[k][j][i][s] = u[k][j][i][s] + rate * laplacian(ny, nx, u, k, j, i, s);
    }
}

static void boxes(void)
{
    static double u[NZ][NY][NX][SPECIES], v[NZ][NY][NX][SPECIES];
    for (int i = 0; i < NZ * NY * NX * SPECIES; i++) u[i / 198][i / 22 % NY][i / 2 % NX][i % 2] = i * i % 17;
    for (int half = 0; half < 2; half++) diffuse(NY, NX, u, v, 2, 1 + 3 * half, 3, 4, 3, 5);
#pragma weft wait
    double sum = 0;
    for (int i = 0; i < NZ * NY * NX * SPECIES; i++)
        sum += v[i / 198][i / 22 % NY][i / 2 % NX][i % 2] * (i % 31);
    printf("boxes %.12g\n", sum);
}

static int shift = 2;

/* Three tiles and a row of one matrix, and a triangle of iterations, which only the device can count. */
static void tiles(int n)
{
    double a[12][n], scale = 0.5, trace = 0;
    const int weights[3] = {1, 2, 3};
    int i, j;
    for (i = 0; i < 12 * n; i++) a[i / n][i % n] = i % 13;
#pragma weft task in(a[0:4][shift:4], a[4:4][0:4], a[11][0:n], scale) inout(a[4:4][6:4]) device(cpu, opencl)
#pragma weft for collapse(2)
    for (i = 0; i < 4; i++)
        for (j = 0; j <= i; j++)
            for (int k = 0; k < 4; k++)
                a[4 + i][6 + j] += scale * a[4 + i][k] * a[k][shift + j] + a[11][j] * weights[k % 3];
    double *flat = a[0];
#pragma weft task in(a[4:4], ((double (*)[n])flat)[1:2][3:2]) inout(trace) device(cpu, opencl)
    {
        double(*shaped)[n] = (double(*)[n])flat;
        for (int k = 4; k < 8; k++) trace += a[k][k + 2] + a[k][6] / 8 + a[k][9] / 64 + shaped[2][4];
    }
#pragma weft wait
    printf("tiles %.12g\n", trace);
}

#pragma weft task in(flat[0:f->n * width]) out(f->values[0:f->n]) device(cpu, opencl) workgroup(8)
static void rows_sum(const field *f, int width, const double *flat)
{
    const double(*rows)[width] = (const double(*)[width])flat;
#pragma weft for
    for (int i = f->n - 1; i > 0; i -= 3) f->values[i] = rows[i][0] + rows[i][width - 1];
}

#pragma weft task in(x[0:n]) inout(y[0:n]) device(cpu)
static void add(int n, const double *x, double *y)
{
    for (int i = 0; i < n; i++) y[i] += x[i];
}

#pragma weft task implements(add) device(opencl)
void add_in_pairs(int count, const double *from, double *to)
{
#pragma weft for
    for (int i = 0; i < count; i += 2) {
        to[i] += from[i];
        if (i + 1 < count) to[i + 1] += from[i + 1];
    }
}

#pragma weft task inout(a[y:h][1:w]) device(cpu, opencl) opencl("by hand.cl") grid(w, h) workgroup(4, 2)
static void negate(double (*a)[5], int y, int h, int w)
{
    for (int j = y; j < y + h; j++)
        for (int i = 1; i <= w; i++) a[j][i] = -a[j][i];
}

static void versions(void)
{
    static double flat[20 * 3], values[4][5], other[20];
    field f = {20, values[0]};
    for (int i = 0; i < 60; i++) flat[i] = i;
    for (int i = 0; i < 20; i++) values[i / 5][i % 5] = other[i] = 0.5;
    rows_sum(&f, 3, flat);
    add(19, other, values[0]);
    negate(values, 1, 3, 3);
#pragma weft wait
    for (int i = 0; i < 20; i++) printf("%g%c", values[i / 5][i % 5], i < 19 ? ' ' : '\n');
}

int main(void)
{
    boxes();
    tiles(10);
    versions();
}
