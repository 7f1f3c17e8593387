/* The kernels of programs.c, for OpenCL and for C. Their arithmetic wraps, so every order of tasks but the
 * right one shows in the result, and every processor gives the same bits. */
#ifdef __OPENCL_VERSION__
#define KERNEL kernel
#define GLOBAL global
#else
#define KERNEL static
#define GLOBAL
#endif

/* Each kernel is one work-item. */
KERNEL void stir(unsigned long n, GLOBAL const unsigned *from, GLOBAL unsigned *to)
{
    for (unsigned long i = 0; i < n; i++) to[i] = 3 * to[i] + from[n - 1 - i] + 1;
}

KERNEL void tally(unsigned long n, GLOBAL const unsigned *from, GLOBAL unsigned *sum)
{
    for (unsigned long i = 0; i < n; i++) *sum += from[i];
}

KERNEL void update(unsigned long n, GLOBAL const unsigned *a, unsigned long a_ld, GLOBAL const unsigned *b,
                   unsigned long b_ld, GLOBAL unsigned *c, unsigned long c_ld)
{
    for (unsigned long i = 0; i < n; i++)
        for (unsigned long j = 0; j < n; j++)
            for (unsigned long k = 0; k < n; k++)
                c[i * c_ld + j] += a[i * a_ld + k] * b[j * b_ld + k] + (c[i * c_ld + j] >> 7);
}

/* `from` starts one cell before `to`. */
KERNEL void relax_line(unsigned long n, GLOBAL const unsigned *from, GLOBAL unsigned *to)
{
    for (unsigned long i = 0; i < n; i++) to[i] = from[i] + 3 * from[i + 1] + 5 * from[i + 2];
}

/* Here it does along each axis. */
KERNEL void relax_box(unsigned long nx, unsigned long ny, unsigned long nz, GLOBAL const unsigned *from,
                      unsigned long ld, unsigned long plane, GLOBAL unsigned *to, unsigned long to_ld,
                      unsigned long to_plane)
{
    for (unsigned long i = 0; i < nx * ny * nz; i++) {
        unsigned long x = i % nx, y = i / nx % ny, z = i / nx / ny;
        GLOBAL const unsigned *middle = from + (z + 1) * plane + (y + 1) * ld + x + 1;
        to[z * to_plane + y * to_ld + x] = *middle + 2 * middle[-1] + 3 * middle[1] + 5 * *(middle - ld) +
                                           7 * middle[ld] + 11 * *(middle - plane) + 13 * middle[plane];
    }
}
