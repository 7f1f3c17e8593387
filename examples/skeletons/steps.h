/* The command line and the clock of the skeleton examples, and of the programs that they are compared with.
 */
#ifndef STEPS_H
#define STEPS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct steps {
    size_t n, count;
    int (*finish)(void); /* waits for the work so far, and returns a status; may be NULL */
    size_t number;       /* of the current step, from 1 */
    double seconds;
} steps;

/* Reads n=, steps= and on=. The other arguments are the defaults. */
steps steps_parse(int argc, char **argv, size_t n, size_t count, int (*finish)(void));
/* True `count` + 1 times. The first step builds kernels and moves data, so it is not timed. */
bool steps_next(steps *s);
/* Returns the exit status. */
int steps_report(const steps *s, double result);

#endif
