/* Lending libgomp's idle threads to libweft, in a region that the program does not see. */
#ifndef WEFT_OPENMP_LENDING_H
#define WEFT_OPENMP_LENDING_H

#include "runtime/openmp/libgomp.h"

/* Whether libweft has ever asked for threads. */
extern INTERNAL atomic_bool lending_is_wanted;

/* If so, before each region of the program's. `threads` and `flags` are its arguments. */
void lending_note_region(const struct libgomp *libgomp, unsigned threads, unsigned flags);
/* The last region that this thread started no longer tells what its pool holds. */
void lending_forget(void);

/* Whether the caller's team is just a loan's team of one. On a worker it would have none, and libgomp would
 * run its tasks at once. */
bool lending_isolates(const struct libgomp *libgomp);

#endif
