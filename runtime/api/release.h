/* Releases whose task was refused. Some are left for a weft_wait at the top level. */
#ifndef WEFT_API_RELEASE_H
#define WEFT_API_RELEASE_H

#include <weft.h>

/* Calls `fn(argument)` after the earlier tasks on those bytes, and needs no memory. It keeps weft_error(). */
void release_refused(const weft_item *access, void (*fn)(void *), void *argument);

/* How many have been left. A wait reads this before it begins. */
uint64_t releases_postponed(void);
/* Once that wait has finished all tasks so far. */
void releases_carry_out(uint64_t last_number);
/* In a forked child. */
void releases_abandon(void);

#endif
