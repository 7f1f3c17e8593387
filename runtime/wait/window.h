/* Holding back a submitter that is far ahead of the workers. The submit context is unlocked. */
#ifndef WEFT_WAIT_WINDOW_H
#define WEFT_WAIT_WINDOW_H

#include "runtime/exec/submit_context.h"

/* Until the submitter is well inside its window again, and for a new thread those that have ended too. */
void window_await_room(struct submit_context *here);
/* Tries briefly to finish all the submitter's tasks, so that the next ones can run inline. */
void window_catch_up(struct submit_context *here);

#endif
