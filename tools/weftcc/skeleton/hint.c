/* Drivers build with Clang, which keeps a small array in registers only if the loops over it disappear. Other
 * compilers ignore its pragmas. */
#include "model/simd.h"
#include "skeleton/code.h"

enum { LONGEST_UNROLLED = 64 };

const char *code_loop_hint(const node *loop)
{
    WALK (n, node_last(loop)) {
        if (node_is_loop(n)) return "";
    }
    const simd_loop *simd = simd_read(loop);
    if (simd && !simd->reduces) return "_Pragma(\"clang loop vectorize(enable) interleave_count(4)\") ";
    /* Asking for vectors allows sums to be reordered, which only the user may do. */
    long length = loop_length(loop);
    return length >= 16 && length <= LONGEST_UNROLLED && !(length & (length - 1))
               ? format("_Pragma(\"clang loop interleave_count(%ld)\") ", length / 8)
               : "";
}
