/* Compiles as C and as C++, unless MISTAKE picks one of the lines that the header must refuse. */
#include <weft.h>

struct pair {
    float both[2];
};

int submit(weft_kernel *kernel, float *p, const float *read_only, void *untyped,
           const void *untyped_read_only)
{
    float array[2] = {0, 0};
    struct pair wrapped = {{0, 0}};
    const weft_item items[] = {
#ifdef MISTAKE
        MISTAKE,
#endif
        weft_inout(p, 1),
        weft_in(read_only, 1),
        weft_in2d(read_only, 1, 1, 1),
        weft_out((char *)untyped, 1),
        weft_in((const char *)untyped_read_only, 1),
        weft_out(array, 2),
        weft_value(array[0]),
        weft_value(read_only),
        weft_value(wrapped),
    };
    return weft_submit(kernel, items, sizeof items / sizeof *items) + weft_wait();
}
