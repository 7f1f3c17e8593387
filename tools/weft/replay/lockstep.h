/* One process for each rank, all in one virtual time.
 *
 * Only one runs at a time, so they share memory with no lock, and a run is the same every time. Nothing that
 * a rank does can reach another in less than the lookahead, so each may get that far ahead of the rest. */
#ifndef WEFT_TOOL_LOCKSTEP_H
#define WEFT_TOOL_LOCKSTEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeros that the processes forked from now on share. It lasts until the process ends. */
void *shared_create(size_t count, size_t size);

/* Calls `main` in each, and returns whether all returned true. The first that does not ends the others. */
bool lockstep_run(uint32_t ranks, int64_t lookahead_ns, bool (*main)(uint32_t rank, void *data), void *data);

/* The rest is for `main`, on its timeline. `resume` is called whenever the others have run, as an alarm is.
 */
void lockstep_join(void (*resume)(void));
/* Something will reach that rank then. */
void lockstep_announce(uint32_t rank, int64_t time);
/* The others no longer wait for this rank. */
void lockstep_leave(void);

#endif
