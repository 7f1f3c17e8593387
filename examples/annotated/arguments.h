/* What these examples share. Nothing here, or in them, needs Weft: any C compiler builds the sequential
 * program. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include <stdio.h>
#include <stdlib.h>

static inline int argument(int argc, char **argv, int index, int usual)
{
    if (index >= argc) return usual;
    char *end;
    long value = strtol(argv[index], &end, 10);
    if (!*end && value >= 1 && value <= 1 << 30) return (int)value;
    fprintf(stderr, "%s: \"%s\" is not a number from 1 to 2^30; the top of the source has the usage\n",
            argv[0], argv[index]);
    exit(2);
}

static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (memory) return memory;
    fprintf(stderr, "no memory for %zu elements of %zu bytes\n", count, size);
    exit(EXIT_FAILURE);
}

#endif
