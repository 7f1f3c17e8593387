/* Times rivals in turns, so that a noisy machine treats them alike. */
#ifndef RACE_H
#define RACE_H

#include <stdbool.h>

typedef void rival(void);

/* Prints the median time of `ours`, that of the fastest of `theirs`, which ends with NULL, and the median of
 * their ratios. Times are divided by `units`, and printed in nanoseconds. */
void race(const char *name, double units, rival *ours, rival *const *theirs);
void require(bool condition, const char *what);

void tasks_race(void);
void loops_race(void);
void kernels_race(void);

#endif
