/* An array that grows. All zeros is an empty one. */
#ifndef WEFT_QUEUES_LIST_H
#define WEFT_QUEUES_LIST_H

#include <stdbool.h>
#include <stdlib.h>

#define LIST(type)              \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }

/* False if memory ran out. */
#define list_reserve(list, wanted)                                                                  \
    __extension__({                                                                                 \
        size_t wanted_ = (wanted);                                                                  \
        void *grown_ = wanted_ > (list)->capacity                                                   \
                           ? reallocarray((list)->at, 2 * wanted_, sizeof(__typeof__(*(list)->at))) \
                           : NULL;                                                                  \
        if (grown_) (list)->at = grown_, (list)->capacity = 2 * wanted_;                            \
        wanted_ <= (list)->capacity;                                                                \
    })

#endif
