/* Lending libgomp's idle threads to libweft, in a region that the program does not see. */
#ifndef WEFT_OPENMP_LENDING_H
#define WEFT_OPENMP_LENDING_H

#include "runtime/openmp/libgomp.h"

/* Whether libweft has ever asked for threads. */
extern INTERNAL atomic_bool lending_is_wanted;

/* If so, before each region of the program's. `threads` and `flags` are its arguments. */
void lending_note_region(const struct libgomp *libgomp, unsigned threads, unsigned flags);

#endif
