/* Tells a program's ThreadSanitizer the orderings that tasks have declared, and no others: a task follows its
 * submission and the tasks that its accesses conflict with, and a wait follows what it waits for. */
#ifndef WEFT_CHECK_ORDERING_H
#define WEFT_CHECK_ORDERING_H

#include "runtime/check/watch.h"

void ordering_setup(void);
void ordering_stop(void);

/* False if memory ran out. */
bool ordering_attach(struct watch *watch);
/* For a task that starts on a device or is deferred. */
void ordering_begin(struct watch *watch);
void ordering_run(struct watch *watch, void (*call)(void *data), void *data);
void ordering_finish(struct watch *watch);

/* `parent` is NULL at the top level. */
void ordering_await_all(struct watch *parent);
void ordering_await(const struct operand *access);

#endif
