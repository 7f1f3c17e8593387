#pragma once

#define WITH_LOCAL_VARIABLE                          \
    local int cell[8];                               \
    cell[get_local_id(0)] = from[get_global_id(0)];  \
    barrier(CLK_LOCAL_MEM_FENCE);                    \
    to[get_global_id(0)] = cell[get_local_id(0)] + 1

kernel void included(global const int *from, global int *to) { WITH_LOCAL_VARIABLE; }
