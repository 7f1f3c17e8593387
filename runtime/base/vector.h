/* A growing array. All zeros is an empty one. */
#ifndef WEFT_BASE_VECTOR_H
#define WEFT_BASE_VECTOR_H

#include "runtime/base/compiler.h"
#include <stdlib.h>

#define VECTOR(type)            \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }

/* Returns the moved array, or the old one with `capacity` unchanged if memory ran out. */
void *vector_grow(void *at, size_t *capacity, size_t wanted, size_t element);

#define vector_reserve(v, wanted)                                                           \
    (likely((wanted) <= (v)->capacity) ||                                                   \
     ((v)->at = vector_grow((v)->at, &(v)->capacity, wanted, sizeof(__typeof__(*(v)->at))), \
      (wanted) <= (v)->capacity))
#define vector_push_reserved(v, value) ((v)->at[(v)->count++] = (value))
#define vector_push(v, value) (vector_reserve(v, (v)->count + 1) && (vector_push_reserved(v, value), true))
#define vector_free(v) (free((v)->at), (v)->at = NULL, (v)->count = (v)->capacity = 0)

#endif
