/* Where else the current contents of a piece are, and bringing them to where they are needed.
 *
 * Each transfer is noted by its sender and its receiver, and by nobody else. Both see every task that writes
 * the piece, so they agree on what is current without a word between them. */
#ifndef WEFT_ARRAYS_SPREAD_H
#define WEFT_ARRAYS_SPREAD_H

#include "array.h"

/* A part of the piece is current in a slab of some rank, at this offset from the halo's corner. */
struct note {
    size_t slab, offset[3];
    int rank;
};

struct spread {
    char *copy; /* this rank's slab for it, if it is another's */
    size_t count, capacity;
    size_t older;    /* as `newest_spread` */
    bool lacks_copy; /* there was no memory for it, so what the notes say has arrived is lost */
    struct note notes[];
};

/* The numbers of the pieces that have ever concerned this rank. */
#define spreads_each(number, array) \
    for (size_t(number) = (array)->newest_spread; (number)-- > 0; (number) = (array)->spreads[number]->older)

/* The piece is being written. */
static inline void spread_outdate(weft_array *array, size_t number)
{
    if (array->spreads[number]) array->spreads[number]->count = 0;
}

/* NULL if memory ran out. */
char *spread_copy(const struct use *use);
void spreads_free(weft_array *array);

/* These submit this rank's part of the transfers, and return the first refusal. */

/* Makes current on `rank` what a task reads there. */
int spread_fetch(const struct use *use, int rank, const weft_item *site);
/* Brings home a piece that `rank` has written. */
int spread_return(const struct use *use, int rank, const weft_item *site);

#endif
