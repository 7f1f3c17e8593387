#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void negate(global double *tile, ulong ld, int y, int h, int w)
{
    size_t i = get_global_id(0), j = get_global_id(1);
    if (i < w && j < h) tile[j * ld + i] = -tile[j * ld + i];
}
