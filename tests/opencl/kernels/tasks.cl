typedef struct {
    int slope;
    long intercept;
} line;

kernel void scale(ulong n, line l, global const int *from, global int *to)
{
    size_t i = get_global_id(0);
    if (i < n) to[i] = l.slope * from[i] + l.intercept;
}

/* A running sum only if `to` is `from` + 1 on the device as well. */
kernel void running_sum(int n, global const int *from, global int *to)
{
    for (int i = 0; i < n; i++) to[i] += from[i];
}

kernel void transpose(global const int *from, ulong from_ld, global int *to, ulong to_ld)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    to[x * to_ld + y] = from[y * from_ld + x];
}

kernel void number_box(global int *box, ulong ld, ulong plane)
{
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    box[x + y * ld + z * plane] += 1000 * (1 + x + 10 * y + 100 * z);
}

kernel void reverse(global int *x, local int *group, global int *spare)
{
    size_t i = get_global_id(0), j = get_local_id(0);
    group[j] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    spare[i] = group[get_local_size(0) - 1 - j];
    x[i] = spare[i];
}

kernel void total(global const int *x, global int *sum)
{
    atomic_add(sum, x[get_global_id(0)]);
}
