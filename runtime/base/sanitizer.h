/* Talking to a program's ThreadSanitizer from a library that was built without it.
 *
 * It sees the library's calls of memcpy, free and pthread_mutex_lock, but not its atomics. So it would report
 * races that are none, and take the library's locks for orderings that the program may count on. A shield
 * hides both, and check/ordering.c tells it the true orderings. */
#ifndef WEFT_BASE_SANITIZER_H
#define WEFT_BASE_SANITIZER_H

#include "runtime/base/compiler.h"

enum shield {
    SHIELD_DOWN,
    SHIELD_ACCESSES, /* locks still count: for calls into drivers and other libraries */
    SHIELD_ALL,
};

/* Set as the library is loaded. False if it was built with the sanitizer, which then sees everything. */
extern INTERNAL bool sanitizer_is_present;
/* True in that case too. */
bool sanitizer_is_linked(void);

/* All of these do nothing if it is absent. */

/* For this thread. Returns what it was. */
enum shield sanitizer_shield(enum shield shield);

/* Any address can stand for a clock. What came before a release happens before what follows an acquire. */
void sanitizer_release(const void *clock);
void sanitizer_acquire(const void *clock);
/* From now on this thread holds `clock` like a lock, whenever its shield is down. NULL ends that. */
void sanitizer_hold(const void *clock);

static inline void shield_restore(const int *before)
{
    if (unlikely(*before >= 0)) sanitizer_shield((enum shield) * before);
}

/* Restores `before`, unless it is negative, at the end of the block. */
#define SHIELD_RESTORE(before) __attribute__((cleanup(shield_restore), unused)) int shield_was = (before)
#define SHIELD(shield) SHIELD_RESTORE(unlikely(sanitizer_is_present) ? (int)sanitizer_shield(shield) : -1)

#endif
