/* Each kernel takes a number, its inputs and then its output. Tiles are square and row-major. */
#pragma OPENCL FP_CONTRACT OFF

kernel void bump(int step, global float *x)
{
    x[0] += step;
}

kernel void refine(int rounds, global const float *x, global float *y)
{
    size_t i = get_global_id(0);
    float value = x[i];
    for (int round = 0; round < rounds; round++) value = value * value * 0.25f + 0.5f;
    y[i] = value;
}

/* c -= a b', which serves both the matrix product and Cholesky's updates. */
kernel void update(int n, global const float *a, global const float *b, global float *c)
{
    size_t j = get_global_id(0), i = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[j * n + k];
    c[i * n + j] -= sum;
}

static void row_solve(int n, int count, global const float *l, global float *row)
{
    for (int j = 0; j < count; j++) {
        for (int k = 0; k < j; k++) row[j] -= row[k] * l[j * n + k];
        row[j] /= l[j * n + j];
    }
}

kernel void solve(int n, global const float *l, global float *a)
{
    row_solve(n, n, l, a + get_global_id(0) * n);
}

kernel void factor(int n, global float *a)
{
    for (int i = 0; i < n; i++) {
        global float *row = a + i * n;
        row_solve(n, i, a, row);
        for (int k = 0; k < i; k++) row[i] -= row[k] * row[k];
        row[i] = sqrt(row[i]);
    }
}

static void cell_relax(global const float *above, global const float *row, global const float *below,
                       global float *to)
{
    size_t x = get_global_id(0), width = get_global_size(0);
    float sides = row[x ? x - 1 : x] + row[x + 1 < width ? x + 1 : x];
    to[get_global_id(1) * width + x] = 0.2f * (above[x] + row[x] + below[x] + sides);
}

/* A band of rows, with its neighbours in buffers of their own. */
kernel void relax(int last_row_at, global const float *before, global const float *band,
                  global const float *after, global float *to)
{
    size_t y = get_global_id(1), width = get_global_size(0);
    global const float *row = band + y * width;
    cell_relax(y ? row - width : before + last_row_at, row, y + 1 < get_global_size(1) ? row + width : after,
               to);
}

/* The same band, in one piece with the row before it and the row after. */
kernel void relax_with_halo(global const float *from, global float *to)
{
    size_t width = get_global_size(0);
    global const float *above = from + get_global_id(1) * width;
    cell_relax(above, above + width, above + 2 * width, to);
}
