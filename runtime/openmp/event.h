/* Detached tasks. A second record follows the body's, with the same dependences, and ends with the event. */
#ifndef WEFT_OPENMP_EVENT_H
#define WEFT_OPENMP_EVENT_H

#include "runtime/openmp/task.h"

/* Stores its handle in the program's variable, and in the first word of the task's data. */
struct event *event_create(void *variable, void *data);
/* After the task's body has been queued or run. */
void event_submit(struct event *event, struct omp_task *creator, void **depend, bool is_undeferred);
/* upcalls.post_deferred */
void event_note_ready(struct task *task);

#endif
