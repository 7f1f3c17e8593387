/* A library that uses Weft inside, for a program that knows nothing of it. */
#ifndef API_GUEST_H
#define API_GUEST_H

#include <stdbool.h>

struct guest {
    /* Returns how many workers there are. */
    int (*open)(int workers);
    /* Counts up with tasks, of which one is deferred. Returns the count, or a negative status. */
    long (*count)(long to, bool fails);
    int (*close)(void);
};

extern const struct guest guest;

#endif
