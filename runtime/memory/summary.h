/* A few ranges of addresses that cover a set of bytes, and that any thread can search without a lock.
 * One thread at a time may change them. */
#ifndef WEFT_MEMORY_SUMMARY_H
#define WEFT_MEMORY_SUMMARY_H

#include "runtime/shape/shape.h"

enum { SUMMARY_RANGES = 2048 };

/* The ranges are in order and do not touch. All zeros covers nothing. */
struct summary {
    _Alignas(CACHE_LINE) _Atomic uint64_t version; /* odd during a change */
    atomic_size_t count;
    struct {
        atomic_uintptr_t start, end;
    } ranges[SUMMARY_RANGES];
};

/* Writes nothing if the shape is covered already. When the ranges run out, the nearest one grows. */
void summary_add(struct summary *summary, const struct shape *shape);
/* Covers only these from now on, and sorts them. */
void summary_reset(struct summary *summary, struct shape *shapes, size_t count);
/* If true, none of these bytes was covered at some moment of the call, and the caller sees all that came
 * before the last change. During a change the answer is false. */
bool summary_excludes(const struct summary *summary, const struct shape *shape);

#endif
