#define BLOCKS 4
#define VECTORS 4 /* in a strip */

/* One round. An item takes one strip of one block of C. */
kernel void multiply(ulong side, ulong round, global const float *a, global const float16 *b,
                     global float16 *c)
{
    ulong across = side / 16, first = get_global_id(0) * VECTORS, block = first / (side * across);
    ulong i = block % BLOCKS, j = block / BLOCKS, k = (i + j + round) % BLOCKS;
    a += ((j * BLOCKS + k) * side + first / across % side) * side;
    b += (k * BLOCKS + i) * side * across + first % across;
    c += first;
    float16 s0 = c[0], s1 = c[1], s2 = c[2], s3 = c[3];
    for (ulong t = 0; t < side; t++, b += across) {
        s0 += a[t] * b[0], s1 += a[t] * b[1];
        s2 += a[t] * b[2], s3 += a[t] * b[3];
    }
    c[0] = s0, c[1] = s1, c[2] = s2, c[3] = s3;
}
