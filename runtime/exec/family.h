/* The context that a parent's children live in, from the first of them to the last. */
#ifndef WEFT_EXEC_FAMILY_H
#define WEFT_EXEC_FAMILY_H

#include "runtime/exec/frame.h"

/* NULL if memory ran out. */
struct context *family_open(struct task *parent, struct worker *worker);
/* For a body that is about to be unwound. Its children may be using its local variables, so it waits. */
void family_await_unwinding(void);
/* The same, for one that is left by longjmp or by the end of its thread. Also fails it. */
void family_escape(struct frame *frame);
/* The parent's body has returned. If false, the last child to finish will finish the parent. */
bool family_seal(struct frame *frame);
/* All children are done. `worker` may be NULL. */
void family_close(struct task *parent, struct worker *worker);
void family_free_spares(struct worker *worker);

#endif
