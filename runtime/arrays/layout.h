/* Checking a layout, and making the choices that it leaves open. Every rank makes the same. */
#ifndef WEFT_ARRAYS_LAYOUT_H
#define WEFT_ARRAYS_LAYOUT_H

#include <weft/arrays.h>

/* Returns what is wrong with it, or NULL. */
const char *layout_complete(weft_layout *layout, int ranks);

static inline size_t divide_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

#endif
