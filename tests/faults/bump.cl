kernel void bump(global int *tile, ulong ld, global int *scratch, global int *count)
{
    size_t x = get_global_id(0), y = get_global_id(1), own = y * get_global_size(0) + x;
    scratch[own] = 1;
    tile[y * ld + x] += scratch[own];
    atomic_inc(count);
}
