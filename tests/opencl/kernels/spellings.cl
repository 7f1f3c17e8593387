/* One operation, to[i] = from[i] + 1, under every spelling of a header. A comment may hold
   kernel void decoy(global int *x) { and an apostrophe: it's ignored. */
#include "included.cl"
#include "included.cl"

#define BODY to[get_global_id(0)] = from[get_global_id(0)] + 1
#define KERNEL __kernel
#define INPUT global const int *restrict
#define POINTER(T) global T *
#define CONSTANT __constant

typedef int number;
typedef global number *numbers;
typedef struct { int value; } box;

constant char decoy[] = "kernel void decoy(global int *x) { \" /*";

// kernel void decoy(global int *x) { \
   continued

kernel void plain(global const int *from, global int *to) { BODY; }

__kernel void
underscores ( const __global int * __restrict__ const from , // kernel ) {
              volatile int __global*const/* , */to )
{
    BODY;
}

__attribute__((vec_type_hint(int))) kernel __attribute__((work_group_size_hint(1, 1, 1)))
void attributes(global const int *from __attribute__((unused)), global int *to)
    __attribute__((reqd_work_group_size(2, 1, 1)));
kernel void attributes(global const int *from, global int *to) { BODY; }

void kernel constants(CONSTANT int *from, global int *to) { BODY; }

kernel void arrays(global const int from[], global int to[2 * 4]) { BODY; }

kernel void rows(global const int (*from)[1], global int to[][1])
{
    to[get_global_id(0)][0] = from[get_global_id(0)][0] + 1;
}

kernel void typedefs(global const box *from, numbers to) { to[get_global_id(0)] = from[get_global_id(0)].value + 1; }

kernel void untyped(global const void *from, global void *to)
{
    ((global int *)to)[get_global_id(0)] = ((global const int *)from)[get_global_id(0)] + 1;
}

KERNEL void macros(INPUT from, POINTER(int) to) { BODY; }

kernel void prototyped(global const int *, global int *);
kernel void prototyped(global const int *from, global int *to) { BODY; }

kernel void pragma(global const int *from, global int *to)
{
#pragma OPENCL FP_CONTRACT ON
#pragma unroll
    for (int once = 0; once < 1; once++) BODY;
}

#ifdef UNDEFINED
kernel void variants(global const float *from, global float *to, global int *more) {
#else
kernel void variants(global const int *from, global int *to) {
#endif
    BODY;
}

#ifdef UNDEFINED
kernel void shared_body(global const float *in, global float *out)
#elif 1
kernel void shared_body(global const int *from, global int *to)
#else
kernel void shared_body(void)
#endif
{
    BODY;
}

kernel void optional(global const int *from
#ifdef UNDEFINED
                     , global int *more
#else
                     , global int *to
#endif
)
{
    BODY;
}

kernel void two_bodies(global const int *from, global int *to)
#ifdef UNDEFINED
{
}
#else
{
    BODY;
}
#endif

kernel void callee(global const int *from, global int *to) { BODY; }
kernel void caller(global const int *from, global int *to) { callee(from, to); }

#define TEMPLATE(T)                                            \
    kernel void template_##T(global const T *from, global T *to) \
    {                                                          \
        WITH_LOCAL_VARIABLE;                                   \
    }
TEMPLATE(int)

#define PARAMETERS global const int *from, global int *to
kernel void hidden(PARAMETERS) { BODY; }

#define FIRST_PARAMETER global const int *from
kernel __attribute__((reqd_work_group_size(2, 1, 1))) void half_hidden(FIRST_PARAMETER, global int *to) { BODY; }

kernel void hidden_with_local(PARAMETERS) { WITH_LOCAL_VARIABLE; }
