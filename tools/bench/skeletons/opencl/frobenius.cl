#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void fill(ulong n, global double *a)
{
    ulong i = get_global_id(0);
    if (i < n * n) a[i] = (i % n + 2 * (i / n)) % 7 - 2.5;
}

/* Written for a CPU device: each item takes a run, with explicit vectors. */
kernel void squares_sum(ulong n, global const double *a, global double *partials)
{
    ulong share = (n * n - 1) / get_global_size(0) + 1, i = get_global_id(0) * share,
          end = min(i + share, n * n);
    double16 sums = 0;
    for (; i + 16 <= end; i += 16) sums += vload16(0, a + i) * vload16(0, a + i);
    double4 four = sums.lo.lo + sums.lo.hi + sums.hi.lo + sums.hi.hi;
    for (; i < end; i++) four.x += a[i] * a[i];
    partials[get_global_id(0)] = four.x + four.y + four.z + four.w;
}
