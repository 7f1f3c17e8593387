/* A clock that costs one load, for noticing that a task which ran inline was long.
 *
 * Reading a real clock around each such task would treble the cost of an empty one. A long one does harm only
 * while a worker is idle, so a sleeping worker counts the beats, for as long as somebody asks for them. */
#ifndef WEFT_WORKERS_HEARTBEAT_H
#define WEFT_WORKERS_HEARTBEAT_H

#include "runtime/base/compiler.h"

enum { HEARTBEAT_NS = 1000000 };

struct heartbeat {
    /* It also moves on when the beating stops, so that its readers ask again. */
    _Alignas(2 * CACHE_LINE) atomic_uint count;
    _Alignas(2 * CACHE_LINE) atomic_int beats_left; /* or one of heartbeat.c's states */
};

extern INTERNAL struct heartbeat heartbeat;

void heartbeat_setup(void);
/* Asks for some more beats. Returns whether a sleeper must be woken to take that on. */
bool heartbeat_request(void);

/* For a worker that goes to sleep: whether it is the one to beat. */
bool heartbeat_claim(void);
/* False if that was the last beat. */
bool heartbeat_beat(void);
void heartbeat_stop(void);

#endif
