/* Refused releases that have been left for a weft_wait at the top level. */
#ifndef WEFT_API_RELEASE_H
#define WEFT_API_RELEASE_H

#include <stdint.h>

/* How many there have been. A wait reads this before it begins. */
uint64_t releases_postponed(void);
/* Once that wait has finished all tasks so far. */
void releases_carry_out(uint64_t last_number);
/* In a forked child. */
void releases_abandon(void);

#endif
