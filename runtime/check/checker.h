/* WEFT_CHECK: what is checked at each step of a task's life. A finding fails the task with WEFT_ECHECK.
 *
 * The real run is never altered: it gets the program's own pointers and bytes. Whatever needs other ones
 * happens in a rehearsal. */
#ifndef WEFT_CHECK_CHECKER_H
#define WEFT_CHECK_CHECKER_H

#include "runtime/check/watch.h"

extern INTERNAL bool checker_is_on;

void checker_setup(const struct settings *settings);
void checker_stop(void);

void checker_attach(struct watch *watch);
void checker_start(struct watch *watch);
/* On the worker that is about to run it. */
void checker_rehearse(struct watch *watch);
/* Its body has returned. */
void checker_return(struct watch *watch);
void checker_finish(struct watch *watch);

/* The bytes are about to be freed by a child of `parent`, or by that itself. */
void checker_discard(const struct watch *parent, const struct shape *shape);
int checker_hand_back(struct watch *parent);
int checker_hand_back_access(struct watch *parent, const struct operand *access);

/* For weft_arg, in the task's body. */
void checker_read_argument(struct watch *watch, const void *place, size_t size);

#endif
