#include "runtime/check/kept.h"

#include "runtime/base/vector.h"
#include <pthread.h>
#include <weft/arrays.h>

struct range {
    uintptr_t start;
    size_t bytes;
};

/* An array may be made before the runtime starts, so ranges are listed whether or not a check is on. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(struct range) ranges;

int weft_check_keep_(const void *memory, size_t bytes)
{
    pthread_mutex_lock(&lock);
    bool listed = !bytes || vector_push(&ranges, ((struct range){(uintptr_t)memory, bytes}));
    for (size_t i = 0; !bytes && i < ranges.count; i++)
        if (ranges.at[i].start == (uintptr_t)memory) ranges.at[i] = ranges.at[--ranges.count];
    if (ranges.count == 0) vector_free(&ranges);
    pthread_mutex_unlock(&lock);
    return listed;
}

struct shape kept_range_at(uintptr_t address)
{
    struct shape found = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < ranges.count; i++) {
        const struct range *range = &ranges.at[i];
        if (address - range->start < range->bytes)
            found = shape_interval(range->start, range->start + range->bytes);
    }
    pthread_mutex_unlock(&lock);
    return found;
}
