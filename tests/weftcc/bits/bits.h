/* Each part prints the bits of its results, which must be the same wherever it has run. */
#ifndef BITS_H
#define BITS_H

#include <stdio.h>
#include <stdlib.h>

#define require(condition) \
    ((condition) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

void bits_print(const char *name, const void *data, size_t bytes);

/* Of both signs and many sizes, so that any change of order shows in a sum. */
static inline double scattered(long i)
{
    unsigned hash = (unsigned)i * 2654435761U;
    return ((int)(hash % 1000003) - 500000) / 977.0 / (1 << (hash >> 28));
}

void arithmetic_try(void);
/* `scale` multiplies the sizes. */
void loops_try(int scale);
void folds_try(int scale);

#endif
