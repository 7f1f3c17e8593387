/* What the examples share that has nothing to do with tasks. A call that fails ends the program. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stddef.h>

typedef struct example_option {
    const char *name;
    size_t *value; /* holds the default */
} example_option;

/* Reads NAME=NUMBER arguments into `options`, which ends with a NULL name. If `on` is not NULL, it gets
 * the argument for weft_on that on=any, on=cpu or on=opencl asks for. */
void example_parse(int argc, char **argv, const example_option *options, int *on);

/* Zeroed memory, for `free`. It is page-aligned, so a device that shares it can use it in place. */
void *example_allocate(size_t count, size_t size);

/* Takes what a Weft call returned. */
void example_require(int status);

/* Says whether the result was right, and returns the exit status. */
int example_report(size_t wrong, size_t checked);

double example_seconds(void);

/* Looks random, lies in [0, 1), and depends on `index` alone. */
double example_noise(size_t index);

static inline size_t example_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

#endif
