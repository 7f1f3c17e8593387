/* The places where the runtime calls a program's code, other than on the program's own threads. */
#ifndef PROCESS_PLACES_H
#define PROCESS_PLACES_H

#include <support.h>

enum place { ON_WORKER, ON_OVERFLOW_STACK, IN_DEFERRED_START, IN_ENQUEUE, PLACES };

/* Has `function` called there, and waits for all tasks. The runtime must have at least two workers. */
void call_in(enum place place, void (*function)(void));

#endif
