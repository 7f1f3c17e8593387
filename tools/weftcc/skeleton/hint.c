/* Drivers build with Clang, which keeps a small array in registers only if the loops over it disappear. Other
 * compilers ignore its pragmas. */
#include "skeleton/code.h"
#include "text/token.h"

enum { LONGEST_UNROLLED = 64 };

static bool loop_is_simd(const node *loop)
{
    const source *s = loop->tree->source;
    const source_line *line = source_line_at(s, loop->begin);
    if (token_read(s->text + line->offset).begin != s->text + loop->begin) return false;
    const char *first;
    do {
        line--;
        first = s->text + line->offset + strspn(s->text + line->offset, " ");
    } while (line->offset && (line->is_marker || *first == '\n'));
    return g_str_has_prefix(first, "#pragma omp simd");
}

const char *code_loop_hint(const node *loop)
{
    WALK (n, node_last(loop)) {
        if (node_is_loop(n)) return "";
    }
    if (loop_is_simd(loop)) return "_Pragma(\"clang loop vectorize(enable) interleave_count(4)\") ";
    /* Asking for vectors allows sums to be reordered, which only the user may do. */
    long length = loop_length(loop);
    return length >= 16 && length <= LONGEST_UNROLLED && !(length & (length - 1))
               ? format("_Pragma(\"clang loop interleave_count(%ld)\") ", length / 8)
               : "";
}
