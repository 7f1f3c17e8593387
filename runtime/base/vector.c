#include "runtime/base/vector.h"

void *vector_grow(void *at, size_t *capacity, size_t wanted, size_t element)
{
    size_t grown = size_max(size_max(wanted, 4), 2 * *capacity);
    void *moved = reallocarray(at, grown, element);
    if (!moved) return at;
    *capacity = grown;
    return moved;
}
