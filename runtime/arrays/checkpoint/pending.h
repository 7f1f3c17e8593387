/* The saves that have yet to end, which the process waits for when it exits. */
#ifndef WEFT_ARRAYS_CHECKPOINT_PENDING_H
#define WEFT_ARRAYS_CHECKPOINT_PENDING_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Part of the block that a save's last task releases. */
struct pending {
    struct pending *next;
    pid_t process; /* a forked child leaves its parent's saves alone */
};

void pending_add(struct pending *self);
/* Any thread may call it. */
void pending_remove(struct pending *self);

#endif
